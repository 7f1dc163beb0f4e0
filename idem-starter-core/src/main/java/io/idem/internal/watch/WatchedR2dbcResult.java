package io.idem.internal.watch;

import io.idem.internal.engine.Effect;
import io.idem.internal.engine.Frame;
import io.idem.internal.engine.Trail;
import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.rules.Trace;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.RowMetadata;
import java.io.IOException;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** A driver reports a statement's failure only to whoever reads its result. One that nobody reads stays unknown. */
record WatchedR2dbcResult(Result target, Outcome outcome) implements Result {

    /**
     * What has become of one execution.
     *
     * @param effect set for a write that commits by itself
     * @param single whether the database does it whole or not at all
     */
    record Outcome(Trail trail, Frame frame, @Nullable Effect effect, boolean single) {

        void answered() {
            if (effect != null) {
                effect.end(Trace.STANDS);
            }
        }

        void failed(Throwable failure) {
            if (DatabaseFailures.isOne(failure) || failure instanceof IOException) {
                Statements.failed(frame, failure);
            }
            if (effect != null) {
                effect.end(Trace.ofFailedStatement(DatabaseFailures.asSql(failure), single));
            }
        }
    }

    @Override
    public Publisher<Long> getRowsUpdated() {
        return watch(target.getRowsUpdated());
    }

    @Override
    public <T> Publisher<T> map(BiFunction<io.r2dbc.spi.Row, RowMetadata, ? extends T> mapper) {
        return watch(target.map(mapper));
    }

    @Override
    public <T> Publisher<T> map(Function<? super io.r2dbc.spi.Readable, ? extends T> mapper) {
        return watch(target.map(mapper));
    }

    @Override
    public Result filter(Predicate<Segment> wanted) {
        return new WatchedR2dbcResult(target.filter(wanted), outcome);
    }

    @Override
    public <T> Publisher<T> flatMap(Function<Segment, ? extends Publisher<? extends T>> mapper) {
        return watch(target.flatMap(mapper));
    }

    private <T> Flux<T> watch(Publisher<T> reading) {
        return outcome.trail()
                .leftBy(
                        Flux.from(reading)
                                .doOnNext(any -> outcome.answered())
                                .doOnComplete(outcome::answered)
                                .doOnError(outcome::failed),
                        outcome.frame());
    }
}

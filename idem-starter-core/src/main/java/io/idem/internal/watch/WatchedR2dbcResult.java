package io.idem.internal.watch;

import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.reactive.FollowedConnection;
import io.idem.internal.reactive.Trail;
import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.rules.Trace;
import io.idem.internal.sql.Sql;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.RowMetadata;
import java.io.IOException;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Signal;

/** A driver reports a statement's failure only to whoever reads its result. One that nobody reads stays unknown. */
record WatchedR2dbcResult(Result target, Outcome outcome) implements Result {

    /**
     * What has become of one execution.
     *
     * @param write null for a read
     * @param countTells whether a count of zero shows that nothing was written
     */
    record Outcome(
            Trail trail,
            EffectFrame frame,
            R2dbcCatalog catalog,
            Sql sql,
            FollowedConnection.@Nullable Write write,
            boolean countTells) {

        void counted(long rows) {
            if (write != null && countTells && rows == 0) {
                write.withdraw().run();
            }
        }

        void signalled(Signal<?> signal) {
            Throwable failure = signal.getThrowable();
            if (failure != null) {
                failed(failure);
            } else {
                end(Trace.STANDS);
            }
        }

        void failed(Throwable failure) {
            if (DatabaseFailures.isOne(failure) || failure instanceof IOException) {
                Statements.failed(frame, failure);
                catalog.forgetCallsOf(sql);
            }
            end(Trace.ofFailedStatement(DatabaseFailures.asSql(failure), sql.shape() != Sql.Shape.PIECEMEAL));
        }

        private void end(Trace trace) {
            Effect alone = write == null ? null : write.alone();
            if (alone != null) {
                alone.end(trace);
            }
        }
    }

    @Override
    public Publisher<Long> getRowsUpdated() {
        return watch(Flux.from(target.getRowsUpdated()).doOnNext(outcome::counted));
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
        return watch(target.flatMap(segment -> {
            if (segment instanceof UpdateCount count) {
                outcome.counted(count.value());
            }
            return mapper.apply(segment);
        }));
    }

    private <T> Flux<T> watch(Publisher<T> reading) {
        return outcome.trail().runAsPartOf(Flux.from(reading).doOnEach(outcome::signalled), outcome.frame());
    }
}

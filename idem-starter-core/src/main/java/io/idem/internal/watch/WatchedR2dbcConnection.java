package io.idem.internal.watch;

import io.idem.internal.engine.Effect;
import io.idem.internal.engine.FollowedConnection;
import io.idem.internal.engine.Frame;
import io.idem.internal.engine.Workers;
import io.r2dbc.spi.Batch;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionMetadata;
import io.r2dbc.spi.IsolationLevel;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.Statement;
import io.r2dbc.spi.TransactionDefinition;
import io.r2dbc.spi.ValidationDepth;
import io.r2dbc.spi.Wrapped;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reports an R2DBC connection's transactions, and its writes to the guarded call in their subscriber's context. */
public final class WatchedR2dbcConnection implements Connection, Wrapped<Connection>, FollowedConnection.Source {

    private final Connection target;
    private final FollowedConnection followed;
    private final Statements statements;
    private final Workers workers;

    /** Set where this stands beneath a pool that is watched too. */
    private volatile boolean silent;

    private WatchedR2dbcConnection(Connection target, Object factory, Statements statements, Workers workers) {
        this.target = target;
        this.followed = new FollowedConnection(factory, target, workers);
        this.statements = statements;
        this.workers = workers;
    }

    static Connection around(Connection connection, Object factory, Statements statements, Workers workers) {
        if (connection instanceof WatchedR2dbcConnection) {
            // A router hands on its target's.
            return connection;
        }
        if (connection instanceof Wrapped<?> pooled && pooled.unwrap() instanceof WatchedR2dbcConnection beneath) {
            beneath.silent = true;
        }
        return new WatchedR2dbcConnection(connection, factory, statements, workers);
    }

    /** For idem's own statements. */
    public static Connection unwatched(Connection connection) {
        return connection instanceof WatchedR2dbcConnection watched ? watched.target : connection;
    }

    @Override
    public FollowedConnection followed() {
        return followed;
    }

    /** As without idem: code unwraps a pool's connection to reach its driver's. */
    @Override
    public Connection unwrap() {
        return target instanceof Wrapped<?> wrapped && wrapped.unwrap() instanceof Connection drivers
                ? drivers
                : target;
    }

    @Override
    public Statement createStatement(String sql) {
        Statement statement = target.createStatement(sql);
        return silent ? statement : new WatchedR2dbcStatement(statement, sql, this);
    }

    @Override
    public Batch createBatch() {
        Batch batch = target.createBatch();
        List<String> texts = new ArrayList<>();
        return silent
                ? batch
                : new Batch() {
                    @Override
                    public Batch add(String sql) {
                        batch.add(sql);
                        texts.add(sql);
                        return this;
                    }

                    @Override
                    public Publisher<? extends Result> execute() {
                        return watch(String.join(";\n", texts), false, batch::execute);
                    }
                };
    }

    /** @param once whether the statement runs with one set of values */
    Flux<Result> watch(String sql, boolean once, Supplier<Publisher<? extends Result>> execution) {
        return Flux.deferContextual(context -> {
            Frame frame = workers.trail.frameOf(context);
            if (frame == null) {
                return Flux.<Result>from(execution.get());
            }
            Statements.Reading reading = statements.read(sql);
            Effect effect =
                    reading.write() == null || frame.ignoresWrites() ? null : followed.write(frame, reading.write());
            WatchedR2dbcResult.Outcome outcome =
                    new WatchedR2dbcResult.Outcome(workers.trail, frame, effect, once && reading.isSingle());
            Flux<Result> results = Flux.defer(() -> Flux.<Result>from(execution.get()))
                    .doOnError(outcome::failed)
                    .map(result -> new WatchedR2dbcResult(result, outcome));
            return workers.trail.leftBy(
                    effect == null ? results : workers.begin(effect).thenMany(results), frame);
        });
    }

    @Override
    public Publisher<Void> beginTransaction() {
        return followed.begin(step(target::beginTransaction), silent);
    }

    @Override
    public Publisher<Void> beginTransaction(TransactionDefinition definition) {
        return followed.begin(
                step(() -> target.beginTransaction(definition)),
                silent || Boolean.TRUE.equals(definition.getAttribute(TransactionDefinition.READ_ONLY)));
    }

    @Override
    public Publisher<Void> commitTransaction() {
        return followed.commit(step(target::commitTransaction), step(target::rollbackTransaction));
    }

    @Override
    public Publisher<Void> rollbackTransaction() {
        return followed.rollBack(step(target::rollbackTransaction));
    }

    @Override
    public Publisher<Void> createSavepoint(String name) {
        return followed.setSavepoint(name, step(() -> target.createSavepoint(name)));
    }

    @Override
    public Publisher<Void> releaseSavepoint(String name) {
        return followed.release(
                name,
                step(() -> target.releaseSavepoint(name)),
                step(() -> target.rollbackTransactionToSavepoint(name)));
    }

    @Override
    public Publisher<Void> rollbackTransactionToSavepoint(String name) {
        return followed.rollBackTo(name, step(() -> target.rollbackTransactionToSavepoint(name)));
    }

    /** Switching it on commits. */
    @Override
    public Publisher<Void> setAutoCommit(boolean on) {
        Mono<Void> change = step(() -> target.setAutoCommit(on));
        return on ? followed.commit(change, step(target::rollbackTransaction)) : change;
    }

    @Override
    public Publisher<Void> close() {
        return followed.rollBack(step(target::close));
    }

    private Mono<Void> step(Supplier<Publisher<Void>> step) {
        return Mono.deferContextual(context -> {
            Frame frame = workers.trail.frameOf(context);
            return workers.trail.leftBy(
                    Mono.from(step.get()).doOnError(failure -> Statements.failed(frame, failure)), frame);
        });
    }

    @Override
    public boolean isAutoCommit() {
        return target.isAutoCommit();
    }

    @Override
    public ConnectionMetadata getMetadata() {
        return target.getMetadata();
    }

    @Override
    public IsolationLevel getTransactionIsolationLevel() {
        return target.getTransactionIsolationLevel();
    }

    @Override
    public Publisher<Void> setLockWaitTimeout(Duration timeout) {
        return target.setLockWaitTimeout(timeout);
    }

    @Override
    public Publisher<Void> setStatementTimeout(Duration timeout) {
        return target.setStatementTimeout(timeout);
    }

    @Override
    public Publisher<Void> setTransactionIsolationLevel(IsolationLevel level) {
        return target.setTransactionIsolationLevel(level);
    }

    @Override
    public Publisher<Boolean> validate(ValidationDepth depth) {
        return target.validate(depth);
    }
}

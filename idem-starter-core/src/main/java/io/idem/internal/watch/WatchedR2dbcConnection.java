package io.idem.internal.watch;

import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.reactive.FollowedConnection;
import io.idem.internal.reactive.Workers;
import io.idem.internal.sql.KnownFunctions;
import io.idem.internal.sql.Sql;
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
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Reports an R2DBC connection's transactions, and its writes to the guarded call in their subscriber's context. */
public final class WatchedR2dbcConnection implements Connection, Wrapped<Connection>, FollowedConnection.Source {

    private final Connection target;
    private final FollowedConnection followed;
    private final R2dbcCatalog catalog;
    private final Statements statements;
    private final Workers workers;
    private final boolean isBorrowedByCall;

    /** Set where this stands beneath a pool that is watched too. */
    private volatile boolean silent;

    /** Other connections get to see a new function only when its transaction has ended. */
    private volatile boolean mayHaveDefinedFunction;

    WatchedR2dbcConnection(
            Connection target,
            Object factory,
            Statements statements,
            Supplier<KnownFunctions> functions,
            Workers workers,
            boolean isBorrowedByCall) {
        this.target = target;
        this.catalog = new R2dbcCatalog(target, statements, functions);
        this.followed = new FollowedConnection(factory, target, workers, catalog::execute);
        this.statements = statements;
        this.workers = workers;
        this.isBorrowedByCall = isBorrowedByCall;
        if (target instanceof Wrapped<?> pooled && pooled.unwrap() instanceof WatchedR2dbcConnection beneath) {
            beneath.silent = true;
        }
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
        Connection drivers = driversOf(target);
        return silent ? drivers : handOut(drivers, Connection.class);
    }

    /** The connection beneath a pool's. */
    static Connection driversOf(Connection connection) {
        return connection instanceof Wrapped<?> pooled && pooled.unwrap() instanceof Connection beneath
                ? unwatched(beneath)
                : connection;
    }

    /** No subscriber says here whose work this is, so a stand-in is given wherever it may be a guarded call's. */
    <T> T handOut(T drivers, Class<T> type) {
        boolean mayBeInCall = isBorrowedByCall || followed.hasCalls() || workers.trail.frameOf(Context.empty()) != null;
        return mayBeInCall ? type.cast(UnwrappedR2dbc.around(drivers, this)) : drivers;
    }

    /** What goes through the driver's own object may write, and may commit. */
    Mono<Void> beforeUnseenWrite(String through) {
        return Mono.deferContextual(context -> {
            EffectFrame frame = workers.trail.frameOf(context);
            return frame == null || frame.ignoresWrites()
                    ? followed.beforeStatement(null, true)
                    : followed.beforeStatement(followed.write(frame, Statements.nameOfUnseenWrite(through)), true);
        });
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
                        return watch(List.copyOf(texts), Execution.BATCH, batch::execute);
                    }
                };
    }

    /** How a statement is sent. */
    enum Execution {
        PLAIN,
        /** The driver adds {@code RETURNING}, and its count may then be that of the last rows fetched. */
        RETURNING,
        BATCH
    }

    Flux<Result> watch(List<String> texts, Execution how, Supplier<Publisher<? extends Result>> execution) {
        Flux<Result> sent = Flux.defer(() -> Flux.<Result>from(execution.get()));
        Flux<Result> results = texts.stream().anyMatch(Sql::mayDefineFunction) ? defining(sent) : sent;
        return Flux.deferContextual(context -> {
            EffectFrame frame = workers.trail.frameOf(context);
            if (frame == null) {
                // A caller's statement may commit what a guarded call has written in the caller's transaction.
                return followed.hasWrites()
                        ? followed.beforeStatement(null, Statements.mayCommit(read(texts, how), null))
                                .thenMany(results)
                        : results;
            }
            Sql sql = read(texts, how);
            Mono<Optional<String>> function = !frame.ignoresWrites() && Statements.dependsOnFunctions(sql)
                    ? catalog.writingFunctionIn(sql)
                    : Mono.just(Optional.empty());
            return workers.trail.runAsPartOf(
                    function.flatMapMany(found -> run(frame, sql, how, found.orElse(null), results)), frame);
        });
    }

    private Sql read(List<String> texts, Execution how) {
        List<Sql> parts = texts.stream()
                .map(text -> statements.read(text, catalog.vendor()))
                .toList();
        return how == Execution.BATCH ? Sql.batchOf(parts) : parts.get(0);
    }

    private Flux<Result> run(
            EffectFrame frame, Sql sql, Execution how, @Nullable String function, Flux<Result> results) {
        Effect.Name name = frame.ignoresWrites() ? null : Statements.nameOfWrite(sql, function);
        FollowedConnection.Write write = name == null ? null : followed.write(frame, name);
        boolean countTells = sql.shape() == Sql.Shape.COUNTED && how == Execution.PLAIN && function == null;
        var outcome = new WatchedR2dbcResult.Outcome(workers.trail, frame, catalog, sql, write, countTells);
        return followed.beforeStatement(write, Statements.mayCommit(sql, frame))
                .thenMany(results.doOnError(outcome::failed).map(result -> new WatchedR2dbcResult(result, outcome)));
    }

    private Flux<Result> defining(Flux<Result> results) {
        return results.doOnSubscribe(subscription -> mayHaveDefinedFunction = true)
                .doOnTerminate(statements::functionsMayHaveChanged);
    }

    private Mono<Void> publishingFunctions(Mono<Void> end) {
        return end.doOnTerminate(() -> {
            if (mayHaveDefinedFunction) {
                statements.functionsMayHaveChanged();
            }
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
        return publishingFunctions(followed.commit(step(target::commitTransaction), step(target::rollbackTransaction)));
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
        return publishingFunctions(followed.rollBack(step(target::close)));
    }

    private Mono<Void> step(Supplier<Publisher<Void>> step) {
        return Mono.deferContextual(context -> {
            EffectFrame frame = workers.trail.frameOf(context);
            return workers.trail.runAsPartOf(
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

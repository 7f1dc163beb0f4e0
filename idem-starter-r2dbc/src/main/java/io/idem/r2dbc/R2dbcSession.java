package io.idem.r2dbc;

import io.idem.internal.reactive.Workers;
import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.table.Bound;
import io.idem.internal.table.Row;
import io.idem.internal.table.Session;
import io.idem.spi.StoreException;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.IsolationLevel;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.Statement;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Sends each statement, and waits for its reply on one of idem's workers. */
record R2dbcSession(
        Connection connection, boolean joined, @Nullable Clock clock, Workers workers, Duration replyWait)
        implements Session {

    private static final Pattern PARAMETER = Pattern.compile("\\?");

    private static final Map<IsolationLevel, Integer> LEVELS = Map.of(
            IsolationLevel.READ_UNCOMMITTED, java.sql.Connection.TRANSACTION_READ_UNCOMMITTED,
            IsolationLevel.READ_COMMITTED, java.sql.Connection.TRANSACTION_READ_COMMITTED,
            IsolationLevel.REPEATABLE_READ, java.sql.Connection.TRANSACTION_REPEATABLE_READ);

    /** By the dialect's text: its parts, with their parameters numbered. There are few such texts. */
    private static final Map<String, List<Numbered>> NUMBERED = new ConcurrentHashMap<>();

    private record Numbered(String sql, int parameters) {}

    interface Rehearsed {
        void on(Session joined) throws SQLException;
    }

    @Override
    public Session withClock(Clock clock) {
        return new R2dbcSession(connection, joined, clock, workers, replyWait);
    }

    /** A pool makes a new object each time that it lends a connection. */
    @Override
    public Object transaction() {
        return connection;
    }

    @Override
    public int isolation() {
        return LEVELS.getOrDefault(
                connection.getTransactionIsolationLevel(), java.sql.Connection.TRANSACTION_SERIALIZABLE);
    }

    @Override
    public boolean autoCommit() {
        return !joined;
    }

    @Override
    public boolean mayHaveOldSnapshot() {
        return isolation() > java.sql.Connection.TRANSACTION_READ_COMMITTED;
    }

    @Override
    public boolean beginsByCommand() {
        return true;
    }

    @Override
    public boolean sendsStatementsTogether() {
        return false;
    }

    @Override
    public <T> T atReadCommitted(boolean byStatement, Work<T> work) throws SQLException {
        await(() -> isolation() == java.sql.Connection.TRANSACTION_READ_COMMITTED
                ? connection.beginTransaction()
                : connection.beginTransaction(IsolationLevel.READ_COMMITTED));
        return thenCommit(work);
    }

    /** As of the last reply. Each of the three drivers says false also while a transaction is open. */
    boolean commitsByItself() {
        return connection.isAutoCommit();
    }

    @Override
    public void commitSoFar() throws SQLException {
        if (!commitsByItself()) {
            await(connection::commitTransaction);
        }
    }

    void rollBack() throws SQLException {
        await(connection::rollbackTransaction);
    }

    /** For a connection without auto-commit, on which the first statement begins a transaction. */
    <T> T thenCommit(Work<T> work) throws SQLException {
        try {
            T result = work.on(this);
            await(connection::commitTransaction);
            return result;
        } catch (SQLException | RuntimeException e) {
            rollBackAfter(e);
            throw e;
        }
    }

    /** Waits for the rollback where a reply can come, or the open transaction would be taken for a stranger's. */
    private void rollBackAfter(Exception failure) {
        if (failure instanceof SQLException sql && DatabaseFailures.isCutOff(sql)) {
            Mono.from(connection.rollbackTransaction()).onErrorComplete().subscribe();
            return;
        }
        try {
            rollBack();
        } catch (SQLException broken) {
            failure.addSuppressed(broken);
        }
    }

    boolean rolledBack(Rehearsed work) throws SQLException {
        await(connection::beginTransaction);
        try {
            work.on(new R2dbcSession(connection, true, clock, workers, replyWait));
            return true;
        } finally {
            rollBack();
        }
    }

    @Override
    public int update(String sql, List<?> parameters) throws SQLException {
        return await(() -> send(sql, parameters, Result::getRowsUpdated)).stream()
                .mapToInt(Long::intValue)
                .sum();
    }

    @Override
    public <T> List<List<T>> queryLast(int count, String sql, List<?> parameters, Row.Mapper<T> mapper)
            throws SQLException {
        return List.of(await(() -> send(
                sql,
                parameters,
                result -> result.map((row, columns) -> {
                    try {
                        return mapper.map(new Current(row));
                    } catch (SQLException e) {
                        throw Exceptions.propagate(e);
                    }
                }))));
    }

    @Override
    public void execute(String sql, Object... parameters) throws SQLException {
        update(sql, List.of(parameters));
    }

    @Override
    public void batch(String sql, List<?> values) throws SQLException {
        await(() -> Flux.fromIterable(values).concatMap(value -> send(sql, List.of(value), Result::getRowsUpdated)));
    }

    /** Only MariaDB takes several statements with parameters as one. Elsewhere, the last that is no savepoint's is read. */
    private <T> Flux<T> send(String sql, List<?> parameters, Function<Result, Publisher<T>> reader) {
        Bound bound = Bound.of(sql, parameters, clock);
        if (connection.getMetadata().getDatabaseProductName().matches("MariaDB|MySQL")) {
            return run(bound.sql(), bound.values()).concatMap(reader);
        }
        List<Numbered> parts = NUMBERED.computeIfAbsent(bound.sql(), R2dbcSession::numbered);
        int read = parts.size()
                - (parts.size() > 1 && parts.get(parts.size() - 1).sql().startsWith("RELEASE ") ? 2 : 1);
        List<Flux<T>> steps = new ArrayList<>(parts.size());
        int from = 0;
        for (Numbered part : parts) {
            Flux<Result> results = run(part.sql(), bound.values().subList(from, from + part.parameters()));
            steps.add(
                    steps.size() == read
                            ? results.concatMap(reader)
                            : results.concatMap(Result::getRowsUpdated).thenMany(Flux.empty()));
            from += part.parameters();
        }
        return steps.size() == 1 ? steps.get(0) : Flux.concat(steps);
    }

    private static List<Numbered> numbered(String script) {
        return Stream.of(script.split("; ", -1))
                .map(part -> {
                    AtomicInteger count = new AtomicInteger();
                    return new Numbered(
                            PARAMETER.matcher(part).replaceAll(mark -> "\\$" + count.incrementAndGet()), count.get());
                })
                .toList();
    }

    private Flux<Result> run(String sql, List<@Nullable Object> values) {
        return Flux.defer(() -> {
            Statement statement = connection.createStatement(sql);
            for (int i = 0; i < values.size(); i++) {
                Object value = values.get(i);
                if (value == null) {
                    statement.bindNull(i, byte[].class);
                } else {
                    statement.bind(i, value instanceof Instant time ? time.atOffset(ZoneOffset.UTC) : value);
                }
            }
            return Flux.<Result>from(statement.execute());
        });
    }

    private <T> List<T> await(Supplier<Publisher<T>> reply) throws SQLException {
        try {
            return Objects.requireNonNull(
                    workers.await(Flux.defer(reply).collectList().timeout(replyWait)));
        } catch (StoreException unreadable) {
            throw unreadable;
        } catch (RuntimeException e) {
            throw DatabaseFailures.asSql(Exceptions.unwrap(e));
        }
    }

    private record Current(io.r2dbc.spi.Row row) implements Row {

        @Override
        public byte @Nullable [] bytesOrNull(int column) {
            return row.get(column - 1, byte[].class);
        }

        @Override
        public String text(int column) {
            return Objects.toString(row.get(column - 1, String.class), "");
        }

        @Override
        public int number(int column) {
            return ((Number) Objects.requireNonNull(row.get(column - 1))).intValue();
        }

        @Override
        public <T> T object(int column, Class<T> type) {
            return Objects.requireNonNull(row.get(column - 1, type));
        }
    }
}

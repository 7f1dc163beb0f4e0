package io.idem.jdbc;

import io.idem.internal.table.Bound;
import io.idem.internal.table.Row;
import io.idem.internal.table.Session;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Objects;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.PreparedStatementCallback;

/** Plain JDBC, since Spring's translation hides vendor codes, and it sends no two statements in one round trip. */
record JdbcSession(
        Connection connection,
        boolean joined,
        Object transaction,
        @Nullable Clock clock) implements Session {

    JdbcSession(Connection connection, boolean joined) {
        this(connection, joined, connection, null);
    }

    static Connection connectionOf(Session session) {
        return ((JdbcSession) session).connection;
    }

    static ResultSet resultSetOf(Row row) {
        return ((Current) row).rows;
    }

    @Override
    public Session withClock(Clock clock) {
        return new JdbcSession(connection, joined, transaction, clock);
    }

    @Override
    public int isolation() throws SQLException {
        return connection.getTransactionIsolation();
    }

    @Override
    public boolean autoCommit() throws SQLException {
        return connection.getAutoCommit();
    }

    @Override
    public boolean mayHaveOldSnapshot() {
        return true;
    }

    @Override
    public boolean beginsByCommand() {
        return false;
    }

    @Override
    public boolean sendsStatementsTogether() {
        return true;
    }

    @Override
    public <T> T atReadCommitted(boolean byStatement, Work<T> work) throws SQLException {
        if (byStatement) {
            return Connections.inOwnTransaction(connection, session -> {
                session.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
                return work.on(session);
            });
        }
        int usual = isolation();
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        try {
            return Connections.inOwnTransaction(connection, work);
        } finally {
            connection.setTransactionIsolation(usual);
        }
    }

    @Override
    public void commitSoFar() throws SQLException {
        if (!autoCommit()) {
            connection.commit();
        }
    }

    @Override
    public int update(String sql, List<?> parameters) throws SQLException {
        try (PreparedStatement statement = prepare(sql, parameters)) {
            return statement.executeUpdate();
        }
    }

    /** Runs a statement that may meet another transaction's row, and gives up on it after a second. */
    <T> T briefly(String sql, List<?> parameters, PreparedStatementCallback<T> execution) throws SQLException {
        try (PreparedStatement statement = prepare(sql, parameters)) {
            // Some drivers keep this for the whole connection.
            int usual = statement.getQueryTimeout();
            statement.setQueryTimeout(1);
            try {
                return Objects.requireNonNull(execution.doInPreparedStatement(statement));
            } finally {
                if (!statement.isClosed()) {
                    statement.setQueryTimeout(usual);
                }
            }
        }
    }

    @Override
    public <T> List<List<T>> queryLast(int count, String sql, List<?> parameters, Row.Mapper<T> mapper)
            throws SQLException {
        try (PreparedStatement statement = prepare(sql, parameters)) {
            List<ResultSet> results = new ArrayList<>(2);
            boolean hasRows = statement.execute();
            boolean single = hasRows && sql.indexOf(';') < 0;
            while (hasRows || statement.getUpdateCount() != -1) {
                if (hasRows) {
                    results.add(statement.getResultSet());
                }
                if (single) {
                    break;
                }
                hasRows = statement.getMoreResults(Statement.KEEP_CURRENT_RESULT);
            }
            List<List<T>> read = new ArrayList<>(count);
            for (ResultSet result : results.subList(Math.max(0, results.size() - count), results.size())) {
                read.add(rowsOf(result, mapper));
            }
            return read;
        }
    }

    static <T> List<T> rowsOf(ResultSet result, Row.Mapper<T> mapper) throws SQLException {
        List<T> rows = new ArrayList<>();
        while (result.next()) {
            rows.add(mapper.map(new Current(result)));
        }
        return rows;
    }

    @Override
    public void execute(String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = prepare(sql, List.of(parameters))) {
            statement.execute();
        }
    }

    @Override
    public void batch(String sql, List<?> values) throws SQLException {
        try (PreparedStatement statement = Pools.pastFilters(connection).prepareStatement(sql)) {
            for (Object value : values) {
                bind(statement, 1, Bound.plain(value));
                statement.addBatch();
            }
            statement.executeBatch();
        }
    }

    private PreparedStatement prepare(String sql, List<?> given) throws SQLException {
        Bound bound = Bound.of(sql, given, clock);
        PreparedStatement statement = Pools.pastFilters(connection).prepareStatement(bound.sql());
        try {
            for (int i = 0; i < bound.values().size(); i++) {
                bind(statement, i + 1, bound.values().get(i));
            }
            return statement;
        } catch (SQLException | RuntimeException e) {
            statement.close();
            throw e;
        }
    }

    private static void bind(PreparedStatement statement, int index, @Nullable Object value) throws SQLException {
        if (value == null || value instanceof byte[]) {
            statement.setBytes(index, (byte[]) value);
        } else if (value instanceof Long millis) {
            statement.setLong(index, millis);
        } else if (value instanceof Instant time) {
            statement.setTimestamp(index, Timestamp.from(time), utc());
        } else {
            statement.setObject(index, value);
        }
    }

    static Calendar utc() {
        return new GregorianCalendar(TimeZone.getTimeZone(ZoneOffset.UTC));
    }

    private record Current(ResultSet rows) implements Row {

        @Override
        public byte @Nullable [] bytesOrNull(int column) throws SQLException {
            return rows.getBytes(column);
        }

        @Override
        public String text(int column) throws SQLException {
            return Objects.toString(rows.getString(column), "");
        }

        @Override
        public int number(int column) throws SQLException {
            return rows.getInt(column);
        }

        @Override
        public <T> T object(int column, Class<T> type) throws SQLException {
            return rows.getObject(column, type);
        }
    }
}

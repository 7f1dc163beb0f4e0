package io.idem.jdbc;

import io.idem.internal.store.StoredForms;
import io.idem.spi.Bytes;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TimeZone;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.PreparedStatementCallback;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;

/**
 * Statements on one connection. It is plain JDBC because the dialects decide on vendor codes, which Spring's translation
 * hides, and send several statements in one round trip.
 *
 * @param joined whether the connection is in the application's transaction
 * @param clock set for a dialect that is given its times: at each {@link #NOW}, and in place of each duration
 */
record Session(
        Connection connection, boolean joined, @Nullable Clock clock) {

    static final String NOW = "?now";

    private static final Pattern PARAMETER = Pattern.compile("\\?(now)?");

    @FunctionalInterface
    interface Work<T> {
        T on(Session session) throws SQLException;
    }

    Session(Connection connection, boolean joined) {
        this(connection, joined, null);
    }

    Session withClock(Clock clock) {
        return new Session(connection, joined, clock);
    }

    int update(String sql, List<?> parameters) throws SQLException {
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

    /** Reads the last result set of the statements. */
    <T> List<T> query(String sql, List<?> parameters, RowMapper<T> mapper) throws SQLException {
        List<List<T>> last = queryLast(1, sql, parameters, mapper);
        return last.isEmpty() ? List.of() : last.get(0);
    }

    /** Reads the last so many result sets, or all if there are fewer. */
    <T> List<List<T>> queryLast(int count, String sql, List<?> parameters, RowMapper<T> mapper) throws SQLException {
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
                read.add(new RowMapperResultSetExtractor<>(mapper).extractData(result));
            }
            return read;
        }
    }

    <T> Optional<T> first(String sql, List<?> parameters, RowMapper<T> mapper) throws SQLException {
        List<T> rows = query(sql, parameters, mapper);
        return rows.isEmpty() ? Optional.empty() : Optional.ofNullable(rows.get(0));
    }

    void execute(String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = prepare(sql, List.of(parameters))) {
            statement.execute();
        }
    }

    /** Runs a statement of one parameter once for each value. */
    void batch(String sql, List<?> values) throws SQLException {
        try (PreparedStatement statement = Pools.pastFilters(connection).prepareStatement(sql)) {
            for (Object value : values) {
                bind(statement, 1, value);
                statement.addBatch();
            }
            statement.executeBatch();
        }
    }

    private PreparedStatement prepare(String sql, List<?> given) throws SQLException {
        List<?> parameters = clock == null ? given : withTimes(sql, given, clock.instant());
        PreparedStatement statement =
                Pools.pastFilters(connection).prepareStatement(clock == null ? sql : sql.replace(NOW, "?"));
        try {
            for (int i = 0; i < parameters.size(); i++) {
                bind(statement, i + 1, parameters.get(i));
            }
            return statement;
        } catch (SQLException | RuntimeException e) {
            statement.close();
            throw e;
        }
    }

    private static List<?> withTimes(String sql, List<?> given, Instant exact) {
        // A column that rounded up would hold a lapsed lease for a moment.
        Instant now = exact.truncatedTo(ChronoUnit.MILLIS);
        Iterator<?> rest = given.iterator();
        List<@Nullable Object> all = new ArrayList<>();
        for (Matcher parameter = PARAMETER.matcher(sql); parameter.find(); ) {
            Object value = parameter.group(1) != null ? now : rest.next();
            all.add(value instanceof Duration duration ? now.plus(duration) : value);
        }
        return all;
    }

    private static void bind(PreparedStatement statement, int index, @Nullable Object value) throws SQLException {
        if (value instanceof Optional<?> optional) {
            bind(statement, index, optional.orElse(null));
        } else if (value == null) {
            statement.setBytes(index, null);
        } else if (value instanceof Bytes bytes) {
            statement.setBytes(index, bytes.array());
        } else if (value instanceof Duration duration) {
            statement.setLong(index, duration.toMillis());
        } else if (value instanceof Instant time) {
            statement.setTimestamp(index, Timestamp.from(time), utc());
        } else if (value instanceof UUID owner) {
            statement.setBytes(index, StoredForms.bytesOf(owner));
        } else {
            statement.setObject(index, value);
        }
    }

    static Calendar utc() {
        return new GregorianCalendar(TimeZone.getTimeZone(ZoneOffset.UTC));
    }
}

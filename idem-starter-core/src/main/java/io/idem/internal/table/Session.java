package io.idem.internal.table;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Statements on one connection, through JDBC or R2DBC. Failures keep their vendor codes, on which the dialects decide.
 * Parameters are written {@code ?}, and a null one stands for bytes.
 */
public interface Session {

    String NOW = "?now";

    @FunctionalInterface
    interface Work<T> {
        T on(Session session) throws SQLException;
    }

    /** Whether the connection is in the application's transaction. */
    boolean joined();

    /** For a session that is joined: an object that stays the same for as long as its transaction lasts, and no longer. */
    Object transaction();

    /** Set for a dialect that is given its times: at each {@link #NOW}, and in place of each duration. */
    @Nullable
    Clock clock();

    Session withClock(Clock clock);

    /** One of the levels in {@link Connection}. */
    int isolation() throws SQLException;

    boolean autoCommit() throws SQLException;

    /** False only where the level is known without asking the server. */
    boolean mayHaveOldSnapshot();

    /** Whether a transaction is begun by a command, and not by its first statement. */
    boolean beginsByCommand();

    /** Whether several statements with parameters take one round trip, and each shows its own result. */
    boolean sendsStatementsTogether();

    /**
     * Does the work in a transaction of its own at READ COMMITTED.
     *
     * @param byStatement whether the database can be told the level for one transaction. Behind a pooling proxy, a
     *     setting of the connection would stay for others
     */
    <T> T atReadCommitted(boolean byStatement, Work<T> work) throws SQLException;

    /** For a session that is not joined. It does nothing where each statement has committed by itself. */
    void commitSoFar() throws SQLException;

    int update(String sql, List<?> parameters) throws SQLException;

    /** Reads the last so many result sets, or all if there are fewer. R2DBC does not show an empty one, and gives all rows as one. */
    <T> List<List<T>> queryLast(int count, String sql, List<?> parameters, Row.Mapper<T> mapper) throws SQLException;

    void execute(String sql, Object... parameters) throws SQLException;

    /** Runs a statement of one parameter once for each value. */
    void batch(String sql, List<?> values) throws SQLException;

    /** Reads the last result set of the statements. */
    default <T> List<T> query(String sql, List<?> parameters, Row.Mapper<T> mapper) throws SQLException {
        List<List<T>> last = queryLast(1, sql, parameters, mapper);
        return last.isEmpty() ? List.of() : last.get(0);
    }

    default <T> Optional<T> first(String sql, List<?> parameters, Row.Mapper<T> mapper) throws SQLException {
        List<T> rows = query(sql, parameters, mapper);
        return rows.isEmpty() ? Optional.empty() : Optional.ofNullable(rows.get(0));
    }
}

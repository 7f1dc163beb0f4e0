package io.idem.jdbc;

import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.table.PostgresDialect;
import io.idem.internal.table.Reservations;
import io.idem.internal.watch.CommitHook;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A done record on PostgreSQL, which saves a round trip by travelling with the commit of its transaction. */
record RecordWithCommit(
        Reservations reservations, Claim claim, @Nullable Bytes result, Consumer<StoreException> whenRefused)
        implements CommitHook.LastWrite {

    @Override
    public void send(Connection connection) throws SQLException {
        reservations.insertDone(new JdbcSession(connection, true), claim, result);
    }

    @Override
    public void sendAndCommit(Connection connection) throws SQLException {
        JdbcSession session = new JdbcSession(connection, true);
        try {
            reservations.insertDoneAndCommit(session, claim, result);
        } catch (SQLException e) {
            if (DatabaseFailures.isCutOff(e)) {
                throw e;
            }
            boolean insertHasFailed = isStillAborted(session);
            // With the driver's autosave, the transaction would otherwise go on without its record.
            connection.rollback();
            if (!insertHasFailed) {
                throw e;
            }
            StoreException refused = StoreException.notApplied("The database did not take idem's record", e);
            whenRefused.accept(refused);
            throw refused;
        }
    }

    /** A failed commit ends its transaction. After a failed insert, the transaction stays open and refuses every statement. */
    private static boolean isStillAborted(JdbcSession session) {
        try {
            session.execute("SELECT 1");
            return false;
        } catch (SQLException e) {
            return PostgresDialect.IN_FAILED_TRANSACTION.equals(e.getSQLState());
        }
    }
}

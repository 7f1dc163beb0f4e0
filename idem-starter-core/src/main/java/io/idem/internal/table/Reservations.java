package io.idem.internal.table;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoredRecord;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Writes a record once, on PostgreSQL. Every claim of every release tries the id's advisory lock before it inserts, so
 * that lock alone keeps them out. The row follows when the method has ended, and its primary key has the last word.
 */
public final class Reservations {

    /**
     * The first statement's answer.
     *
     * @param provesAbsence whether the next statement reads all that was committed before the lock, and a row can follow
     */
    private record Lock(boolean held, boolean provesAbsence, Instant at) {}

    private final Dialect dialect;
    private final String lockAndRead;
    private final String insertRunning;
    private final String insertDone;
    private final String insertDoneAndCommit;

    Reservations(Dialect dialect) {
        this.dialect = dialect;
        Statements sql = dialect.sql;
        // Two statements, because one would read with a snapshot from before its lock. A repeat takes no lock.
        // Not "id IN (?, ?)": on a new table that is planned as a scan, and the plan stays while the table grows.
        lockAndRead = """
                SELECT NULL::bytea, \
                CASE WHEN EXISTS (SELECT FROM %1$s WHERE id = ?) THEN false ELSE pg_try_advisory_xact_lock(?) END, \
                current_setting('transaction_isolation') = 'read committed' \
                AND current_setting('transaction_read_only') = 'off', %3$s; \
                %2$s UNION ALL %2$s\
                """.formatted(sql.table, sql.select, sql.now);
        // The record is as old as its transaction, which was begun for it.
        insertRunning = sql.insert.replace(sql.now + ", ", "transaction_timestamp(), ");
        insertDone = insertRunning.replace("'running'", "'done'");
        insertDoneAndCommit = insertDone + "; COMMIT";
    }

    /** A database that could refuse a label's text must do so before the method runs, and not after. */
    static boolean workOn(Session probe) throws SQLException {
        return probe.sendsStatementsTogether()
                && probe.isolation() == Connection.TRANSACTION_READ_COMMITTED
                && probe.first("SELECT current_setting('server_encoding')", List.of(), row -> row.text(1))
                        .equals(Optional.of("UTF8"));
    }

    /** Empty if a claim must insert its row, or replace an expired one. */
    Optional<ClaimResult> reserve(Session session, Claim claim, Bytes markId) throws SQLException {
        Bytes id = claim.id();
        List<List<Object>> results = session.queryLast(
                2, lockAndRead, List.of(id, PostgresDialect.lockKey(id), id, markId), this::lockOrRecord);
        StoredRecord mark = null;
        for (Object row : results.get(1)) {
            StoredRecord record = (StoredRecord) row;
            if (record.id().equals(id)) {
                return record.isExpired() ? Optional.empty() : Optional.of(new ClaimResult.Found(record));
            }
            mark = record.isExpired() ? null : record;
        }
        Lock lock = (Lock) results.get(0).get(0);
        if (!lock.held()) {
            return Optional.of(ClaimResult.BUSY);
        }
        return lock.provesAbsence() ? Optional.of(new ClaimResult.Won(lock.at(), mark)) : Optional.empty();
    }

    private Object lockOrRecord(Row row) throws SQLException {
        return row.bytesOrNull(1) != null
                ? dialect.record(row)
                : new Lock(row.object(2, Boolean.class), row.object(3, Boolean.class), dialect.time(row, 4));
    }

    int insert(Session session, Claim claim, StoredRecord.State state, @Nullable Bytes result) throws SQLException {
        return switch (state) {
            case CLAIMED -> session.update(insertRunning, Statements.newRow(claim));
            case RESULT_TO_FOLLOW -> insertDone(session, claim, Bytes.EMPTY);
            case DONE -> insertDone(session, claim, result);
        };
    }

    public int insertDone(Session session, Claim claim, @Nullable Bytes result) throws SQLException {
        return session.update(insertDone, doneRow(claim, result));
    }

    /** If the insert fails, the server skips the commit. */
    public void insertDoneAndCommit(Session session, Claim claim, @Nullable Bytes result) throws SQLException {
        session.update(insertDoneAndCommit, doneRow(claim, result));
    }

    /** A done row has its result where a running row has its note, and stays for its retention alone. */
    private static List<Object> doneRow(Claim claim, @Nullable Bytes result) {
        return Statements.newRow(claim.lapsed().withDueAfter(null).withNote(result));
    }
}

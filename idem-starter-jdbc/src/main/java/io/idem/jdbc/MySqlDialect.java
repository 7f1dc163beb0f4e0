package io.idem.jdbc;

import io.idem.internal.key.Digest;
import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.table.InnoDbDialect;
import io.idem.internal.table.Row;
import io.idem.internal.table.Session;
import io.idem.internal.table.Statements;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * MySQL waits at least a second for a row lock, and has no {@code RETURNING}. So whoever writes a row first tries a named
 * lock on its id. That lock only saves the waiting: the primary key still decides.
 */
final class MySqlDialect extends InnoDbDialect {

    /**
     * One row of a claim's first look.
     *
     * @param found null if there is neither a record nor a mark, or if the isolation level allows no look
     * @param hasLock whether the look has taken the named lock, which it tries only if it has found nothing
     */
    private record Look(@Nullable StoredRecord found, Instant now, boolean keepsSnapshot, boolean hasLock) {}

    private final String lookAndLock;

    MySqlDialect(String table, Session probe) throws SQLException {
        super(table, probe);
        boolean hasNewName = probe.first("SHOW VARIABLES LIKE 'transaction_isolation'", List.of(), row -> true)
                .isPresent();
        String level = hasNewName ? "@@transaction_isolation" : "@@tx_isolation";
        // At the other two levels, a read would show an uncommitted record or would wait for it.
        String mayLook = level + " IN ('READ-COMMITTED', 'REPEATABLE-READ')";
        lookAndLock = """
        SELECT %1$s, %2$s = 'REPEATABLE-READ', CASE WHEN id IS NULL AND %3$s THEN GET_LOCK(?, 0) ELSE 0 END \
        FROM (SELECT 1) AS one_row LEFT JOIN %4$s ON %3$s AND id IN (?, ?)\
        """.formatted(sql.row, level, mayLook, sql.table);
    }

    @Override
    public Optional<StoredRecord> insertOrRead(Session session, Claim bid) throws SQLException {
        Optional<StoredRecord> row = withNamedLock(session, bid.id(), locked -> lockOrInsert(locked, bid));
        // The lock may be another repeat's, on a finished row.
        return row.isPresent() ? row : readCommitted(session, bid.id());
    }

    private Optional<StoredRecord> lockOrInsert(Session session, Claim bid) throws SQLException {
        session.update(upsert, Statements.newRow(bid));
        return session.first(sql.select + " FOR UPDATE", List.of(bid.id()), this::record);
    }

    @Override
    public Met insertOrRead(Session session, Claim bid, Bytes markId, boolean first) throws SQLException {
        if (!first) {
            return withoutLook(session, bid);
        }
        String name = lockName(session, bid.id());
        List<Look> looks = session.query(lookAndLock, List.of(name, bid.id(), markId), this::look);
        if (looks.get(0).hasLock()) {
            return holding(session, name, locked -> insert(locked, bid, looks.get(0)));
        }
        Optional<Met> answer = answerAmong(
                looks.stream().map(Look::found).filter(Objects::nonNull).toList(), bid);
        if (answer.isPresent()) {
            return answer.get();
        }
        dropSnapshot(session);
        return withoutLook(session, bid);
    }

    /** The first look spares a repeat the named lock. That look comes before the insert, so it cannot rule a mark out, and the caller looks again. */
    @Override
    public Met insertOrReadApart(Session session, Claim bid, Bytes markId) throws SQLException {
        return new Met(insertOrRead(session, bid, markId, true).row(), null);
    }

    private Look look(Row row) throws SQLException {
        return new Look(
                row.bytesOrNull(1) == null ? null : record(row),
                time(row, 16),
                row.number(17) == 1,
                row.number(18) == 1);
    }

    private Met insert(Session session, Claim bid, Look look) throws SQLException {
        if (look.keepsSnapshot()) {
            dropSnapshot(session);
        }
        try {
            session.update(sql.insert, Statements.newRow(bid));
            return inserted(bid, look.now());
        } catch (SQLException e) {
            if (e.getErrorCode() != DUPLICATE_KEY) {
                throw e;
            }
            // Another call has committed since the look. The failed insert's shared lock could deadlock with that call.
            dropSnapshot(session);
            return new Met(lockOrInsert(session, bid).orElse(null), null);
        }
    }

    /** Ends a transaction that has done nothing but look, so that later reads get a snapshot of their own. */
    private static void dropSnapshot(Session session) throws SQLException {
        if (!session.autoCommit()) {
            session.execute("COMMIT");
        }
    }

    @Override
    public boolean replace(Session session, Claim bid, UUID previousOwner) throws SQLException {
        return withNamedLock(
                        session,
                        bid.id(),
                        locked -> Optional.of(locked.update(
                                sql.replace + "WHERE " + sql.replaceable, Statements.replacement(bid, previousOwner))))
                .equals(Optional.of(1));
    }

    @Override
    public Optional<UUID> holdOwner(Session session, Claim claim) throws SQLException {
        return holdOwner(session, "", claim.id());
    }

    private <T> Optional<T> withNamedLock(Session session, Bytes id, Session.Work<Optional<T>> work)
            throws SQLException {
        String name = lockName(session, id);
        boolean taken = session.first("SELECT GET_LOCK(?, 0)", List.of(name), row -> row.number(1) == 1)
                .orElseThrow();
        return taken ? holding(session, name, work) : Optional.empty();
    }

    /** Names are the whole server's. This one has 64 characters, the most that a name may have. */
    private String lockName(Session session, Bytes id) throws SQLException {
        return new Digest()
                .add(Objects.toString(JdbcSession.connectionOf(session).getCatalog(), ""))
                .add(sql.table)
                .add(id.array())
                .full()
                .hex();
    }

    /**
     * A named lock outlives commit and rollback, so it is released by hand. That comes just before them, because
     * afterwards Hibernate may have given the connection back.
     */
    private static <T> T holding(Session session, String name, Session.Work<T> work) throws SQLException {
        if (session.joined() && TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCompletion() {
                    release(session, name);
                }
            });
            return work.on(session);
        }
        try {
            return work.on(session);
        } finally {
            release(session, name);
        }
    }

    private static void release(Session session, String name) {
        try {
            session.execute("SELECT RELEASE_LOCK(?)", name);
        } catch (SQLException e) {
            if (DatabaseFailures.isCutOff(e)) {
                // The lock has gone with its connection.
                return;
            }
            throw StoreException.unanswered(
                    "A named lock was not released, and holds up its key until the connection closes", e);
        }
    }
}

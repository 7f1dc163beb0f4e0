package io.idem.jdbc;

import io.idem.internal.key.Digest;
import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.table.InnoDbDialect;
import io.idem.internal.table.Session;
import io.idem.internal.table.Statements;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * MySQL waits at least a second for a row lock, and has no {@code RETURNING}. So whoever writes a row first tries a named
 * lock on its id. That lock only saves the waiting: the primary key still decides.
 */
final class MySqlDialect extends InnoDbDialect {

    MySqlDialect(String table, Session probe) throws SQLException {
        super(table, probe);
    }

    @Override
    public Optional<StoredRecord> insertOrRead(Session session, Claim bid) throws SQLException {
        Optional<StoredRecord> row = withNamedLock(session, bid.id(), locked -> {
            locked.update(upsert, Statements.newRow(bid));
            return locked.first(sql.select + " FOR UPDATE", List.of(bid.id()), this::record);
        });
        // The lock may be another repeat's, on a finished row.
        return row.isPresent() ? row : readCommitted(session, bid.id());
    }

    @Override
    public Met insertOrRead(Session session, Claim bid, Bytes markId, boolean first) throws SQLException {
        if (!first || !session.joined()) {
            return super.insertOrRead(session, bid, markId, first);
        }
        // The commit ends a transaction that has done nothing but this read, so the method gets a snapshot of its own.
        List<StoredRecord> marks = read(session, markId).stream().toList();
        session.execute("COMMIT");
        return new Met(insertOrRead(session, bid).orElse(null), marks);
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

    /**
     * A named lock outlives commit and rollback, so it is released by hand. That comes just before them, because
     * afterwards Hibernate may have given the connection back.
     */
    private <T> Optional<T> withNamedLock(Session session, Bytes id, Session.Work<Optional<T>> work)
            throws SQLException {
        // Names are the whole server's. This one has 64 characters, the most that a name may have.
        String name = new Digest()
                .add(Objects.toString(JdbcSession.connectionOf(session).getCatalog(), ""))
                .add(sql.table)
                .add(id.array())
                .full()
                .hex();
        if (!session.first("SELECT GET_LOCK(?, 0)", List.of(name), row -> row.number(1) == 1)
                .orElseThrow()) {
            return Optional.empty();
        }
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

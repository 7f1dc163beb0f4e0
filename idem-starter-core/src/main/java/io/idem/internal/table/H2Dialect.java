package io.idem.internal.table;

import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** H2, for development and tests. Its own clock stands still during a transaction, so it is given this JVM's. */
public final class H2Dialect extends Dialect {

    /** A duplicate key, a lock time-out and a concurrent update. None harms the transaction. */
    private static final Set<Integer> TAKEN = Set.of(23505, 50200, 90131);

    public H2Dialect(String table) {
        super(Statements.withBoundTimes(table));
    }

    @Override
    public String schema() {
        return "schema-h2.sql";
    }

    @Override
    public <T> T atReadCommitted(Session session, Session.Work<T> work) throws SQLException {
        return session.atReadCommitted(false, work);
    }

    @Override
    public Session prepare(Session session) {
        return session.withClock(Clock.systemUTC());
    }

    @Override
    public Optional<StoredRecord> insertOrRead(Session session, Claim bid) throws SQLException {
        if (writeWithoutWaiting(session, sql.insert, Statements.newRow(bid))) {
            return read(session, bid.id());
        }

        return readCommitted(session, bid.id());
    }

    @Override
    public boolean replace(Session session, Claim bid, UUID previousOwner) throws SQLException {
        return writeWithoutWaiting(
                session, sql.replace + "WHERE " + sql.replaceable, Statements.replacement(bid, previousOwner));
    }

    @Override
    public Optional<UUID> holdOwner(Session session, Claim claim) throws SQLException {
        // Above this level, locking a row that has been renewed since the snapshot would end the transaction.
        return session.isolation() > Connection.TRANSACTION_READ_COMMITTED
                ? Optional.empty()
                : session.first(sql.selectOwner + " FOR UPDATE", List.of(claim.id()), Dialect::owner);
    }

    private static boolean writeWithoutWaiting(Session session, String write, List<?> parameters) throws SQLException {
        int usual = session.first("SELECT LOCK_TIMEOUT()", List.of(), row -> row.number(1))
                .orElseThrow();
        // Zero would mean the default.
        session.execute("SET LOCK_TIMEOUT 1");
        try {
            return session.update(write, parameters) == 1;
        } catch (SQLException e) {
            if (!TAKEN.contains(e.getErrorCode())) {
                throw e;
            }
            return false;
        } finally {
            session.execute("SET LOCK_TIMEOUT " + usual);
        }
    }
}

package io.idem.jdbc;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** H2, for development and tests. Its own clock stands still during a transaction, so it is given this JVM's. */
final class H2Dialect extends Dialect {

    private static final String NOW = "CAST(@IDEM_NOW AS TIMESTAMP WITH TIME ZONE)";

    /** A duplicate key, a lock time-out and a concurrent update. None harms the transaction. */
    private static final Set<Integer> TAKEN = Set.of(23505, 50200, 90131);

    H2Dialect(String table) {
        // Not DATEADD, which overflows at 292 years.
        super(new Statements(table, NOW, NOW + " + CAST(? AS BIGINT) * INTERVAL '0.001' SECOND"));
    }

    @Override
    String schema() {
        return "schema-h2.sql";
    }

    @Override
    <T> T atReadCommitted(Connection connection, Session.Work<T> work) throws SQLException {
        return withConnectionAtReadCommitted(connection, work);
    }

    @Override
    void prepare(Session session) throws SQLException {
        session.execute("SET @IDEM_NOW = CAST(? AS TIMESTAMP WITH TIME ZONE)", OffsetDateTime.now(ZoneOffset.UTC));
    }

    @Override
    Optional<StoredRecord> insertOrRead(Session session, Claim bid) throws SQLException {
        if (writeWithoutWaiting(session, sql.insert, Statements.newRow(bid))) {
            return read(session, bid.id());
        }
        // The winner's clock may be later than the one that this session was given.
        prepare(session);
        return readCommitted(session, bid.id());
    }

    @Override
    boolean replace(Session session, Claim bid, UUID previousOwner) throws SQLException {
        return writeWithoutWaiting(
                session, sql.replace + "WHERE " + sql.replaceable, Statements.replacement(bid, previousOwner));
    }

    @Override
    Optional<UUID> holdOwner(Session session, Bytes id) throws SQLException {
        // Above this level, locking a row that has been renewed since the snapshot would end the transaction.
        return session.connection().getTransactionIsolation() > Connection.TRANSACTION_READ_COMMITTED
                ? Optional.empty()
                : session.first(sql.selectOwner + " FOR UPDATE", List.of(id), Dialect::owner);
    }

    private static boolean writeWithoutWaiting(Session session, String write, List<?> parameters) throws SQLException {
        int usual = session.first("SELECT LOCK_TIMEOUT()", List.of(), (row, number) -> row.getInt(1))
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

package io.idem.jdbc;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** MariaDB can set the lock wait to zero for one statement, and return the row from an upsert. */
final class MariaDbDialect extends InnoDbDialect {

    private static final int LOCK_WAIT_TIMEOUT = 1205;

    private final String withoutWaiting;
    private final String withoutSnapshot;
    private final String claim;
    private final String claimWithMark;

    MariaDbDialect(String table, Session probe) throws SQLException {
        super(table, probe);
        // With this on, meeting a row newer than the snapshot rolls the whole transaction back. Old servers lack it.
        boolean hasSnapshotIsolation = probe.first(
                        "SHOW VARIABLES LIKE 'innodb_snapshot_isolation'", List.of(), (row, number) -> true)
                .isPresent();
        withoutSnapshot = hasSnapshotIsolation ? "SET STATEMENT innodb_snapshot_isolation=OFF FOR " : "";
        withoutWaiting = "SET STATEMENT innodb_lock_wait_timeout=0"
                + (hasSnapshotIsolation ? ", innodb_snapshot_isolation=OFF" : "") + " FOR ";
        claim = withoutWaiting + upsert + " RETURNING " + sql.row;
        // The commit ends a transaction that has done nothing but this read, so the method gets a snapshot of its own.
        claimWithMark = """
                BEGIN NOT ATOMIC IF NOT @@in_transaction THEN SET TRANSACTION ISOLATION LEVEL READ COMMITTED; %s; \
                COMMIT AND NO CHAIN NO RELEASE; END IF; %s; END\
                """.formatted(sql.select, claim);
    }

    @Override
    Met insertOrRead(Session session, Claim bid, Bytes markId, boolean first) throws SQLException {
        if (!first) {
            return super.insertOrRead(session, bid, markId, false);
        }
        List<Object> parameters = Statements.newRow(bid);
        parameters.add(0, markId);
        try {
            List<List<StoredRecord>> results = session.queryLast(2, claimWithMark, parameters, this::record);
            return new Met(results.get(results.size() - 1).get(0), results.size() == 2 ? results.get(0) : null);
        } catch (SQLException e) {
            rethrowUnlessBusy(e);
            return new Met(readCommitted(session, bid.id()).orElse(null), null);
        }
    }

    @Override
    Optional<StoredRecord> insertOrRead(Session session, Claim bid) throws SQLException {
        try {
            return session.first(claim, Statements.newRow(bid), this::record);
        } catch (SQLException e) {
            rethrowUnlessBusy(e);
            // The lock may be another repeat's, on a finished row.
            return readCommitted(session, bid.id());
        }
    }

    @Override
    boolean replace(Session session, Claim bid, UUID previousOwner) throws SQLException {
        try {
            return session.update(
                            withoutWaiting + sql.replace + "WHERE " + sql.replaceable,
                            Statements.replacement(bid, previousOwner))
                    == 1;
        } catch (SQLException e) {
            rethrowUnlessBusy(e);
            return false;
        }
    }

    @Override
    Optional<UUID> holdOwner(Session session, Bytes id) throws SQLException {
        return holdOwner(session, withoutSnapshot, id);
    }

    /** The vendor code is the same through both drivers; the SQL state is not. */
    private static void rethrowUnlessBusy(SQLException e) throws SQLException {
        if (e.getErrorCode() != LOCK_WAIT_TIMEOUT) {
            throw e;
        }
    }
}

package io.idem.internal.table;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** MariaDB can set the lock wait to zero for one statement, and run several in one round trip. */
public final class MariaDbDialect extends InnoDbDialect {

    private static final int LOCK_WAIT_TIMEOUT = 1205;

    /** Spelled out, because the server's {@code completion_type} changes what a bare COMMIT does. */
    private static final String COMMIT = "COMMIT AND NO CHAIN NO RELEASE";

    private final String withoutWaiting;
    private final String withoutSnapshot;
    private final String claim;
    private final String claimThenLook;
    private final String lookAndInsert;
    private final String lookAndInsertAfterBegin;

    public MariaDbDialect(String table, Session probe) throws SQLException {
        super(table, probe);
        // With this on, meeting a row newer than the snapshot rolls the whole transaction back. Old servers lack it.
        boolean hasSnapshotIsolation = probe.first(
                        "SHOW VARIABLES LIKE 'innodb_snapshot_isolation'", List.of(), row -> true)
                .isPresent();
        withoutSnapshot = hasSnapshotIsolation ? "SET STATEMENT innodb_snapshot_isolation=OFF FOR " : "";
        withoutWaiting = "SET STATEMENT innodb_lock_wait_timeout=0"
                + (hasSnapshotIsolation ? ", innodb_snapshot_isolation=OFF" : "") + " FOR ";
        // The handler keeps a busy row from being an error, which MariaDB's driver would log. Not RETURNING: under
        // a handler the server leaves its result set unfinished, and the driver waits for ever.
        claim = "BEGIN NOT ATOMIC DECLARE EXIT HANDLER FOR %d BEGIN END; %s; %s FOR UPDATE; END"
                .formatted(LOCK_WAIT_TIMEOUT, withoutWaiting + upsert, withoutSnapshot + sql.select);

        String start = "BEGIN NOT ATOMIC DECLARE %%s HANDLER FOR %d, %d BEGIN END; "
                .formatted(LOCK_WAIT_TIMEOUT, DUPLICATE_KEY);
        String insert = withoutWaiting + sql.insert + "; ";
        String readCommitted = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; ";
        String selectBoth = sql.select.replace("id = ?", "id IN (?, ?)") + "; ";
        claimThenLook = start.formatted("CONTINUE") + insert + COMMIT + "; " + readCommitted + selectBoth + "END";

        // The commit ends a transaction that has done nothing but look, so the method gets a snapshot of its own.
        String look = selectBoth + "IF FOUND_ROWS() > 0 THEN %1$s; ELSE %1$s; " + insert + "SELECT NULL, " + sql.now
                + "; END IF; ";
        lookAndInsert = start.formatted("EXIT") + "IF NOT @@in_transaction THEN " + readCommitted
                + look.formatted(COMMIT) + "END IF; END";
        lookAndInsertAfterBegin = start.formatted("EXIT") + look.formatted("COMMIT AND CHAIN NO RELEASE") + "END";
    }

    @Override
    public Met insertOrReadApart(Session session, Claim bid, Bytes markId) throws SQLException {
        List<Object> parameters = Statements.newRow(bid);
        parameters.addAll(List.of(bid.id(), markId));
        return Met.among(session.query(claimThenLook, parameters, this::record), markId);
    }

    @Override
    public Met insertOrRead(Session session, Claim bid, Bytes markId, boolean first) throws SQLException {
        Optional<Met> met = first ? lookAndInsert(session, bid, markId) : Optional.empty();
        return met.isPresent() ? met.get() : withoutLook(session, bid);
    }

    /** Serves the two usual cases, which are a new key and a finished call. It is empty for any other case. */
    private Optional<Met> lookAndInsert(Session session, Claim bid, Bytes markId) throws SQLException {
        boolean isBegun = session.beginsByCommand();
        if (isBegun && !readsCommitted(session)) {
            return Optional.empty();
        }
        List<Object> parameters = Statements.newRow(bid);
        parameters.addAll(0, List.of(bid.id(), markId));
        List<Object> rows = session.query(
                isBegun ? lookAndInsertAfterBegin : lookAndInsert,
                parameters,
                row -> row.bytesOrNull(1) == null ? time(row, 2) : record(row));
        return !rows.isEmpty() && rows.get(0) instanceof Instant now
                ? Optional.of(inserted(bid, now))
                : answerAmong(rows.stream().map(StoredRecord.class::cast).toList(), bid);
    }

    @Override
    public Optional<StoredRecord> insertOrRead(Session session, Claim bid) throws SQLException {
        List<Object> parameters = Statements.newRow(bid);
        parameters.add(bid.id());
        Optional<StoredRecord> row = session.first(claim, parameters, this::record);
        // The lock may be another repeat's, on a finished row.
        return row.isPresent() ? row : readCommitted(session, bid.id());
    }

    @Override
    public boolean replace(Session session, Claim bid, UUID previousOwner) throws SQLException {
        try {
            return session.update(
                            withoutWaiting + sql.replace + "WHERE " + sql.replaceable,
                            Statements.replacement(bid, previousOwner))
                    == 1;
        } catch (SQLException e) {
            // The vendor code is the same through both drivers; the SQL state is not.
            if (e.getErrorCode() != LOCK_WAIT_TIMEOUT) {
                throw e;
            }
            return false;
        }
    }

    @Override
    public Optional<UUID> holdOwner(Session session, Claim bid) throws SQLException {
        return holdOwner(session, withoutSnapshot, bid.id());
    }
}

package io.idem.internal.table;

import io.idem.IdempotencySetupException;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;

/** What MySQL and MariaDB share. */
public abstract class InnoDbDialect extends Dialect {

    protected static final int DUPLICATE_KEY = 1062;

    /**
     * On a duplicate this takes an exclusive lock on the row alone, and changes nothing. A plain insert takes a shared
     * one, and those who wait with it deadlock when the first call rolls back.
     */
    public final String upsert;

    public InnoDbDialect(String table, Session probe) throws SQLException {
        super(statements(table));
        upsert = sql.insert + " ON DUPLICATE KEY UPDATE id = id";
        if (probe.first("SELECT @@innodb_rollback_on_timeout", List.of(), row -> row.number(1) != 0)
                .orElseThrow()) {
            throw new IdempotencySetupException(
                    "The server has innodb_rollback_on_timeout=ON. Meeting a running call's record would then silently"
                            + " undo the earlier writes of the application's transaction.",
                    "Set innodb_rollback_on_timeout=OFF, which is the default.");
        }
    }

    public static Statements statements(String table) {
        return new Statements(table, "UTC_TIMESTAMP(6)", "UTC_TIMESTAMP(6) + INTERVAL ? * 1000 MICROSECOND");
    }

    @Override
    public final String schema() {
        return "schema-mysql.sql";
    }

    /**
     * At REPEATABLE READ the first plain read fixes the snapshot. A method that locks an account and then adds up its
     * entries would miss those that were made while it waited. A locking read would block the mark's insert instead.
     */
    @Override
    public final boolean mayReadInTransaction() {
        return false;
    }

    @Override
    public final boolean locksWhatItFinds() {
        return true;
    }

    @Override
    public final Instant time(Row row, int column) throws SQLException {
        return row.object(column, LocalDateTime.class).toInstant(ZoneOffset.UTC);
    }

    /** As text, because MySQL's driver drops the fraction of a second from a time that it sends to MariaDB. */
    @Override
    public final Object time(Instant time) {
        return DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT)
                .format(time.atOffset(ZoneOffset.UTC));
    }

    @Override
    public final boolean readsCommitted(Session session) throws SQLException {
        return readsWithoutLocks(session);
    }

    /** Under SERIALIZABLE every read in a transaction locks, so it would wait for the running call. */
    public static boolean readsWithoutLocks(Session session) throws SQLException {
        int isolation = session.isolation();
        return isolation != Connection.TRANSACTION_READ_UNCOMMITTED
                && (session.autoCommit() || isolation != Connection.TRANSACTION_SERIALIZABLE);
    }

    /** The call's record if it is among those that a look has found, and is done. It then answers a repeat without any lock. */
    public static Optional<Met> answerAmong(List<StoredRecord> found, Claim bid) {
        return found.stream()
                .filter(row -> row.id().equals(bid.id()) && row.isDone() && !row.isExpired())
                .findFirst()
                .map(row -> new Met(row, List.of()));
    }

    /** A look has found neither a record nor a mark, and the insert that followed has succeeded. */
    public static Met inserted(Claim bid, Instant now) {
        return new Met(StoredRecord.running(bid, now, now), List.of());
    }

    /** A locking read sees the latest row, whatever the transaction's snapshot. */
    public final Optional<UUID> holdOwner(Session session, String prefix, Bytes id) throws SQLException {
        return session.first(prefix + sql.selectOwner + " LOCK IN SHARE MODE", List.of(id), Dialect::owner);
    }
}

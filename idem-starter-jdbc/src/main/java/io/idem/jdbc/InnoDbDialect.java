package io.idem.jdbc;

import io.idem.IdempotencySetupException;
import io.idem.spi.Bytes;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** What MySQL and MariaDB share. */
abstract class InnoDbDialect extends Dialect {

    /**
     * On a duplicate this takes an exclusive lock on the row alone, and changes nothing. A plain insert takes a shared
     * one, and those who wait with it deadlock when the first call rolls back.
     */
    final String upsert;

    InnoDbDialect(String table, Session probe) throws SQLException {
        super(statements(table));
        upsert = sql.insert + " ON DUPLICATE KEY UPDATE id = id";
        if (probe.first("SELECT @@innodb_rollback_on_timeout", List.of(), (row, number) -> row.getBoolean(1))
                .orElseThrow()) {
            throw new IdempotencySetupException(
                    "The server has innodb_rollback_on_timeout=ON. Meeting a running call's record would then silently"
                            + " undo the earlier writes of the application's transaction.",
                    "Set innodb_rollback_on_timeout=OFF, which is the default.");
        }
    }

    static Statements statements(String table) {
        return new Statements(table, "UTC_TIMESTAMP(6)", "UTC_TIMESTAMP(6) + INTERVAL ? * 1000 MICROSECOND");
    }

    @Override
    final String schema() {
        return "schema-mysql.sql";
    }

    /**
     * At REPEATABLE READ the first plain read fixes the snapshot. A method that locks an account and then adds up its
     * entries would miss those that were made while it waited. A locking read would block the mark's insert instead.
     */
    @Override
    final boolean mayReadInTransaction() {
        return false;
    }

    @Override
    final boolean locksWhatItFinds() {
        return true;
    }

    @Override
    final Instant time(ResultSet row, int column) throws SQLException {
        return row.getObject(column, LocalDateTime.class).toInstant(ZoneOffset.UTC);
    }

    @Override
    final boolean readsCommitted(Connection connection) throws SQLException {
        return readsWithoutLocks(connection);
    }

    /** Under SERIALIZABLE every read in a transaction locks, so it would wait for the running call. */
    static boolean readsWithoutLocks(Connection connection) throws SQLException {
        int isolation = connection.getTransactionIsolation();
        return isolation != Connection.TRANSACTION_READ_UNCOMMITTED
                && (connection.getAutoCommit() || isolation != Connection.TRANSACTION_SERIALIZABLE);
    }

    /** A locking read sees the latest row, whatever the transaction's snapshot. */
    final Optional<UUID> holdOwner(Session session, String prefix, Bytes id) throws SQLException {
        return session.first(prefix + sql.selectOwner + " LOCK IN SHARE MODE", List.of(id), Dialect::owner);
    }
}

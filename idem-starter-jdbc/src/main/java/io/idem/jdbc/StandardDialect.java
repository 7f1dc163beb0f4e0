package io.idem.jdbc;

import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.table.Dialect;
import io.idem.internal.table.InnoDbDialect;
import io.idem.internal.table.PostgresDialect;
import io.idem.internal.table.Row;
import io.idem.internal.table.Session;
import io.idem.internal.table.Statements;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Savepoint;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.springframework.jdbc.core.PreparedStatementCallback;

/**
 * For any other database: an insert, and the duplicate key. A claim that meets an uncommitted row waits a second for it.
 * It needs no named or advisory lock, and no {@code SKIP LOCKED}.
 */
final class StandardDialect extends Dialect {

    /** A duplicate key, a time-out, a cancelled statement, a deadlock and a conflict with a snapshot. */
    private static final Pattern TAKEN = Pattern.compile("23505|23000|57014|70100|HYT00|HY008|40...");

    /** SQLite has no states: busy, locked, and a constraint. */
    private static final Set<Integer> TAKEN_IN_SQLITE = Set.of(5, 6, 19);

    private static final int ORACLE_CANNOT_SERIALIZE = 8177;

    /** The owner of a row that an update has missed, where an update sees the latest row whatever the snapshot. */
    private static final UUID ANOTHER = new UUID(0, 0);

    private final Vendor vendor;
    private final String lockIfExpired;

    StandardDialect(String table, Vendor vendor) {
        super(
                switch (vendor) {
                    case POSTGRESQL -> PostgresDialect.statements(table);
                    case MYSQL -> InnoDbDialect.statements(table);
                    default -> Statements.withBoundTimes(table);
                });
        this.vendor = vendor;
        this.lockIfExpired = "UPDATE %s SET owner = ? WHERE id = ? AND expires_at <= %s".formatted(table, sql.now);
    }

    @Override
    public String schema() {
        return vendor.schema;
    }

    @Override
    public Session prepare(Session session) throws SQLException {
        if (!sql.now.equals(Session.NOW)) {
            return session;
        }
        Clock local = Clock.systemUTC();
        if (vendor.clockQuery.isEmpty()) {
            return session.withClock(local);
        }
        Instant theirs = session.first(
                        vendor.clockQuery.formatted(sql.table),
                        List.of(),
                        row -> vendor == Vendor.OTHER
                                ? JdbcSession.resultSetOf(row).getTimestamp(1).toInstant()
                                : time(row, 1))
                .orElseThrow();
        return session.withClock(Clock.offset(local, Duration.between(local.instant(), theirs)));
    }

    /** Claims that wait together may deadlock when the first rolls back. A transaction that has done nothing loses nothing. */
    @Override
    public Met insertOrRead(Session session, Claim bid, Bytes markId, boolean first) throws SQLException {
        try {
            return super.insertOrRead(session, bid, markId, first);
        } catch (SQLTransactionRollbackException lost) {
            if (!first) {
                throw lost;
            }
            return new Met(null, null);
        }
    }

    @Override
    public Optional<StoredRecord> insertOrRead(Session session, Claim bid) throws SQLException {
        if (locksWhatItFinds()) {
            // InnoDB's plain inserts deadlock when they wait together, and a read before would fix the snapshot.
            // In SQLite a transaction that has read does not wait for its turn to write.
            String upsert = sql.insert
                    + (vendor == Vendor.MYSQL ? " ON DUPLICATE KEY UPDATE id = id" : " ON CONFLICT DO NOTHING");
            return write(session, upsert, Statements.newRow(bid)).isPresent()
                    ? session.first(
                            sql.select + (vendor == Vendor.MYSQL ? " FOR UPDATE" : ""), List.of(bid.id()), this::record)
                    : readCommitted(session, bid.id());
        }
        // A repeat then costs one read, and no error in the server's log.
        boolean mayRead = readsCommitted(session);
        Optional<StoredRecord> before = mayRead ? readBriefly(session, bid.id()) : Optional.empty();
        if (before.isPresent()) {
            return before;
        }
        if (write(session, sql.insert, Statements.newRow(bid)).isPresent()) {
            return read(session, bid.id());
        }
        return mayRead ? readBriefly(session, bid.id()) : Optional.empty();
    }

    @Override
    public boolean replace(Session session, Claim bid, UUID previousOwner) throws SQLException {
        return write(session, sql.replace + "WHERE " + sql.replaceable, Statements.replacement(bid, previousOwner))
                .equals(Optional.of(1));
    }

    /** An update is the one way to lock a row that every database has. */
    @Override
    public Optional<UUID> holdOwner(Session session, Claim claim) throws SQLException {
        // Above this level, writing a row that has been renewed since the snapshot may end the transaction.
        if (vendor != Vendor.POSTGRESQL
                && !locksWhatItFinds()
                && session.isolation() > Connection.TRANSACTION_READ_COMMITTED) {
            return Optional.empty();
        }
        return write(session, sql.prolong, List.of(claim.lifetime(), claim.id(), claim.owner()))
                .flatMap(rows -> rows == 1
                        ? Optional.of(claim.owner())
                        : locksWhatItFinds() ? Optional.of(ANOTHER) : Optional.empty());
    }

    /** Locks each row by giving it another owner. A row that a claim is replacing ends the batch. */
    @Override
    public List<Bytes> lockExpired(Session session, int limit) throws SQLException {

        List<Bytes> locked = new ArrayList<>();
        for (Bytes id : session.query(firstRows(sql.selectExpired), List.of(limit), row -> id(row))) {
            Optional<Integer> rows = write(session, lockIfExpired, List.of(UUID.randomUUID(), id));
            if (rows.isEmpty()) {
                break;
            }
            if (rows.get() == 1) {
                locked.add(id);
            }
        }
        return locked;
    }

    private Optional<Integer> write(Session session, String statement, List<?> parameters) throws SQLException {
        return unlessTaken(session, statement, parameters, PreparedStatement::executeUpdate);
    }

    /** In some databases a read too waits for an uncommitted row. */
    private Optional<StoredRecord> readBriefly(Session session, Bytes id) throws SQLException {
        return unlessTaken(
                        session,
                        sql.select,
                        List.of(id),
                        statement -> JdbcSession.rowsOf(statement.executeQuery(), this::record))
                .flatMap(rows -> rows.stream().findFirst());
    }

    /** Empty if another has the row. Where that has ended the whole transaction, the savepoint is gone, and this throws. */
    private <T> Optional<T> unlessTaken(
            Session session, String statement, List<?> parameters, PreparedStatementCallback<T> execution)
            throws SQLException {
        Connection connection = JdbcSession.connectionOf(session);
        Savepoint before = connection.getAutoCommit() ? null : connection.setSavepoint();
        Optional<T> result;
        try {
            result = Optional.of(((JdbcSession) session).briefly(statement, parameters, execution));
        } catch (SQLException e) {
            if (!isTaken(e)) {
                throw e;
            }
            if (before != null) {
                rollBackTo(before, connection, e);
            }
            result = Optional.empty();
        }
        // Elsewhere it costs nothing to keep, and some drivers cannot release one.
        if (before != null && vendor == Vendor.POSTGRESQL) {
            connection.releaseSavepoint(before);
        }
        return result;
    }

    private static void rollBackTo(Savepoint before, Connection connection, SQLException cause) throws SQLException {
        try {
            connection.rollback(before);
        } catch (SQLException gone) {
            throw DatabaseFailures.isCutOff(gone)
                    ? gone
                    : new SQLTransactionRollbackException(
                            "The database has rolled the transaction back", "40000", cause);
        }
    }

    private boolean isTaken(SQLException e) {
        return vendor == Vendor.SQLITE
                ? TAKEN_IN_SQLITE.contains(e.getErrorCode())
                : e instanceof SQLTimeoutException
                        || TAKEN.matcher(String.valueOf(e.getSQLState())).matches()
                        || (vendor == Vendor.ORACLE && e.getErrorCode() == ORACLE_CANNOT_SERIALIZE);
    }

    @Override
    public <T> T atReadCommitted(Session session, Session.Work<T> work) throws SQLException {
        return vendor == Vendor.POSTGRESQL || vendor == Vendor.MYSQL
                ? super.atReadCommitted(session, work)
                : session.atReadCommitted(false, work);
    }

    @Override
    public boolean readsCommitted(Session session) throws SQLException {
        return switch (vendor) {
            case POSTGRESQL -> true;
            case MYSQL -> InnoDbDialect.readsWithoutLocks(session);
            default -> super.readsCommitted(session);
        };
    }

    @Override
    public Instant time(Row row, int column) throws SQLException {
        return vendor == Vendor.MYSQL
                ? row.object(column, LocalDateTime.class).toInstant(ZoneOffset.UTC)
                : JdbcSession.resultSetOf(row)
                        .getTimestamp(column, JdbcSession.utc())
                        .toInstant();
    }

    @Override
    public String firstRows(String query) {
        return vendor.hasLimitClause() ? super.firstRows(query) : query + " OFFSET 0 ROWS FETCH NEXT ? ROWS ONLY";
    }

    /** Elsewhere a read may fix a snapshot, or lock the place of the mark that it does not find. */
    @Override
    public boolean mayReadInTransaction() {
        return vendor == Vendor.POSTGRESQL || vendor == Vendor.SQLITE;
    }

    @Override
    public boolean joinsTransactions() {
        return !vendor.blocksOnUncommittedRows();
    }

    @Override
    public boolean locksWhatItFinds() {
        return vendor == Vendor.MYSQL || vendor == Vendor.SQLITE;
    }

    @Override
    public boolean hasOneWriter() {
        return vendor == Vendor.SQLITE;
    }

    @Override
    public boolean hasNetwork() {
        return !vendor.blocksOnUncommittedRows() && vendor != Vendor.SQLITE;
    }

    @Override
    public boolean isDoomed(SQLException failure) {
        return PostgresDialect.IN_FAILED_TRANSACTION.equals(failure.getSQLState());
    }
}

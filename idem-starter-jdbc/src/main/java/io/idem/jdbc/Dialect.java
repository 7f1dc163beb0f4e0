package io.idem.jdbc;

import io.idem.internal.store.StoredForms;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import io.idem.spi.StoredRecord.State;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How one kind of database claims a row without waiting for another transaction, and without spoiling its own. */
abstract class Dialect {

    final Statements sql;

    Dialect(Statements sql) {
        this.sql = sql;
    }

    /** The DDL's resource, next to this class. */
    abstract String schema();

    /** Inserts the claim unless the id has a row, and returns the row. Empty if another transaction has it. */
    abstract Optional<StoredRecord> insertOrRead(Session session, Claim claim) throws SQLException;

    /**
     * What a claim has met.
     *
     * @param row null if another transaction has it
     * @param marks the mark, if there is one; null if the claim could not look
     */
    record Met(@Nullable StoredRecord row, @Nullable List<StoredRecord> marks) {}

    /**
     * Like {@link #insertOrRead}, and looks for the mark too where that can be done on the way.
     *
     * @param first whether the session's transaction has done nothing yet
     */
    Met insertOrRead(Session session, Claim claim, Bytes markId, boolean first) throws SQLException {
        return new Met(insertOrRead(session, claim).orElse(null), null);
    }

    /** Whether a plain read changes nothing for the transaction that it is made in. */
    boolean mayReadInTransaction() {
        return true;
    }

    /** Does the work in a transaction of its own at READ COMMITTED, whatever the pool's settings. */
    <T> T atReadCommitted(Connection connection, Session.Work<T> work) throws SQLException {
        // For this transaction alone: behind a pooling proxy, a setting of the session would stay for others.
        return Connections.inOwnTransaction(connection, session -> {
            session.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
            return work.on(session);
        });
    }

    /** The same for a database that has the level only as a setting of the connection. */
    static <T> T withConnectionAtReadCommitted(Connection connection, Session.Work<T> work) throws SQLException {
        int isolation = connection.getTransactionIsolation();
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        try {
            return Connections.inOwnTransaction(connection, work);
        } finally {
            connection.setTransactionIsolation(isolation);
        }
    }

    /** Does work beside a call's open transaction, in a way that cannot make that transaction fail. */
    <T> T beside(Session session, Session.Work<T> work) throws SQLException {
        return work.on(session);
    }

    /** Replaces that owner's row if it is expired or in doubt. False also if another transaction has it. */
    abstract boolean replace(Session session, Claim claim, UUID previousOwner) throws SQLException;

    /**
     * Returns the row's present owner, and keeps anybody from replacing it until the transaction ends. Empty if this
     * transaction cannot tell.
     */
    abstract Optional<UUID> holdOwner(Session session, Claim claim) throws SQLException;

    /** Called before each use of a connection. */
    Session prepare(Session session) throws SQLException {
        return session;
    }

    final Instant now(Session session) throws SQLException {
        return session.clock() != null
                ? session.clock().instant()
                : session.first("SELECT " + sql.now, List.of(), (row, number) -> time(row, 1))
                        .orElseThrow();
    }

    boolean hasNetwork() {
        return true;
    }

    /** Whether one transaction's write keeps out all others. */
    boolean hasOneWriter() {
        return false;
    }

    Instant time(ResultSet row, int column) throws SQLException {
        return row.getObject(column, OffsetDateTime.class).toInstant();
    }

    /** False where the record cannot commit with the application's rows. */
    boolean joinsTransactions() {
        return true;
    }

    /** Whether a claim in a transaction keeps the row that it finds locked until that transaction ends. */
    boolean locksWhatItFinds() {
        return false;
    }

    /** Whether the failure says that an earlier error has left the transaction unable to commit. */
    boolean isDoomed(SQLException failure) {
        return false;
    }

    /** The id as a statement's parameter. */
    Object id(Bytes id) {
        return id;
    }

    Bytes id(ResultSet row) throws SQLException {
        return Bytes.of(row.getBytes(1));
    }

    Optional<StoredRecord> read(Session session, Bytes id) throws SQLException {
        return session.first(sql.select, List.of(id), this::record);
    }

    /** Whether a plain read neither shows another transaction's writes nor waits for it. */
    boolean readsCommitted(Connection connection) throws SQLException {
        return connection.getTransactionIsolation() != Connection.TRANSACTION_READ_UNCOMMITTED;
    }

    /** For a row that another transaction may be writing. A dirty read could show a result that never commits. */
    final Optional<StoredRecord> readCommitted(Session session, Bytes id) throws SQLException {
        return readsCommitted(session.connection()) ? read(session, id) : Optional.empty();
    }

    /** Cuts a query to its first rows, whose number becomes its last parameter. */
    String firstRows(String query) {
        return query + " LIMIT ?";
    }

    /** Locks up to so many expired rows for the session's transaction, and waits for none. */
    List<Bytes> lockExpired(Session session, int limit) throws SQLException {
        return session.query(
                firstRows(sql.selectExpired) + " FOR UPDATE SKIP LOCKED", List.of(limit), (row, number) -> id(row));
    }

    static UUID owner(ResultSet row, int number) throws SQLException {
        return StoredForms.owner(ByteBuffer.wrap(row.getBytes(1)));
    }

    /** Reads {@link Statements#row}. */
    final StoredRecord record(ResultSet row, int number) throws SQLException {
        StoredRecord.requireKnownFormat(row.getInt(2));
        byte[] result = row.getBytes(15);
        State state =
                switch (row.getString(3)) {
                    case "done" -> result != null && result.length == 0 ? State.RESULT_TO_FOLLOW : State.DONE;
                    case "ahead" -> State.RESULT_TO_FOLLOW;
                    default -> State.CLAIMED;
                };
        return new StoredRecord(
                id(row),
                StoredForms.owner(ByteBuffer.wrap(row.getBytes(4))),
                state,
                Bytes.of(row.getBytes(5)),
                Bytes.of(Objects.requireNonNullElse(row.getBytes(6), new byte[0])),
                new Label(text(row, 7), text(row, 8), text(row, 9), text(row, 10), text(row, 11)),
                result == null || state != State.DONE ? null : Bytes.of(result),
                result == null || state != State.CLAIMED ? null : Bytes.of(result),
                time(row, 12),
                time(row, 13),
                time(row, 14),
                time(row, 16));
    }

    /** Oracle stores an empty text as null. */
    private static String text(ResultSet row, int column) throws SQLException {
        return Objects.toString(row.getString(column), "");
    }
}

package io.idem.internal.table;

import io.idem.internal.store.StoredForms;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import io.idem.spi.StoredRecord.State;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How one kind of database claims a row without waiting for another transaction, and without spoiling its own. */
public abstract class Dialect {

    public final Statements sql;

    public Dialect(Statements sql) {
        this.sql = sql;
    }

    /** The DDL's resource, next to this class. */
    public abstract String schema();

    /** Inserts the claim unless the id has a row, and returns the row. Empty if another transaction has it. */
    public abstract Optional<StoredRecord> insertOrRead(Session session, Claim claim) throws SQLException;

    /**
     * What a claim has met.
     *
     * @param row null if another transaction has it
     * @param marks the mark, if there is one; null if the claim could not look
     */
    public record Met(@Nullable StoredRecord row, @Nullable List<StoredRecord> marks) {

        static Met among(List<StoredRecord> rows, Bytes markId) {
            StoredRecord row = null;
            List<StoredRecord> marks = List.of();
            for (StoredRecord each : rows) {
                if (each.id().equals(markId)) {
                    marks = List.of(each);
                } else {
                    row = each;
                }
            }
            return new Met(row, marks);
        }

        /** The mark, unless that has expired. */
        Optional<StoredRecord> mark() {
            return Objects.requireNonNull(marks).stream()
                    .filter(mark -> !mark.isExpired())
                    .findFirst();
        }
    }

    /**
     * Like {@link #insertOrRead}, in the application's transaction. It also looks for the mark, where the database can do
     * that in the same round trip.
     *
     * @param first whether the session's transaction has done nothing yet
     */
    public Met insertOrRead(Session session, Claim claim, Bytes markId, boolean first) throws SQLException {
        return withoutLook(session, claim);
    }

    /**
     * Like {@link #insertOrRead}, for a claim that commits by itself. It also looks for the mark, where the database can
     * commit and then look in the same round trip.
     */
    public Met insertOrReadApart(Session session, Claim claim, Bytes markId) throws SQLException {
        return withoutLook(session, claim);
    }

    protected final Met withoutLook(Session session, Claim claim) throws SQLException {
        return new Met(insertOrRead(session, claim).orElse(null), null);
    }

    /** Null unless a transaction can keep an id from all other claims without a row. */
    @Nullable
    Reservations reservations() {
        return null;
    }

    /** Null unless each claim would keep a lock of which the server has only so many. */
    @Nullable
    Placeholders placeholders() {
        return null;
    }

    /** Whether a plain read changes nothing for the transaction that it is made in. */
    public boolean mayReadInTransaction() {
        return true;
    }

    /** Does the work in a transaction of its own at READ COMMITTED, whatever the pool's settings. */
    public <T> T atReadCommitted(Session session, Session.Work<T> work) throws SQLException {
        return session.atReadCommitted(true, work);
    }

    /** Turns the shipped DDL into the one that this dialect needs. */
    public String adapt(String ddl) {
        return ddl;
    }

    /** Does work beside a call's open transaction, in a way that cannot make that transaction fail. */
    public <T> T beside(Session session, Session.Work<T> work) throws SQLException {
        return work.on(session);
    }

    /** Replaces that owner's row if it is expired or in doubt. False also if another transaction has it. */
    public abstract boolean replace(Session session, Claim claim, UUID previousOwner) throws SQLException;

    /**
     * Returns the row's present owner, and keeps anybody from replacing it until the transaction ends. Empty if this
     * transaction cannot tell.
     */
    public abstract Optional<UUID> holdOwner(Session session, Claim claim) throws SQLException;

    /** Called before each use of a connection. */
    public Session prepare(Session session) throws SQLException {
        return session;
    }

    public final Instant now(Session session) throws SQLException {
        return session.clock() != null
                ? session.clock().instant()
                : session.first("SELECT " + sql.now, List.of(), row -> time(row, 1))
                        .orElseThrow();
    }

    public boolean hasNetwork() {
        return true;
    }

    /** Whether one transaction's write keeps out all others. */
    public boolean hasOneWriter() {
        return false;
    }

    public Instant time(Row row, int column) throws SQLException {
        return row.object(column, OffsetDateTime.class).toInstant();
    }

    /** The time as a statement's parameter. */
    public Object time(Instant time) {
        return time;
    }

    /** False where the record cannot commit with the application's rows. */
    public boolean joinsTransactions() {
        return true;
    }

    /** Whether a claim in a transaction keeps the row that it finds locked until that transaction ends. */
    public boolean locksWhatItFinds() {
        return false;
    }

    /** Whether the failure says that an earlier error has left the transaction unable to commit. */
    public boolean isDoomed(SQLException failure) {
        return false;
    }

    /** The id as a statement's parameter. */
    public Object id(Bytes id) {
        return id;
    }

    public Bytes id(Row row) throws SQLException {
        return Bytes.of(row.bytes(1));
    }

    public Optional<StoredRecord> read(Session session, Bytes id) throws SQLException {
        return session.first(sql.select, List.of(id), this::record);
    }

    /** Whether a plain read neither shows another transaction's writes nor waits for it. */
    public boolean readsCommitted(Session session) throws SQLException {
        return session.isolation() != Connection.TRANSACTION_READ_UNCOMMITTED;
    }

    /** For a row that another transaction may be writing. A dirty read could show a result that never commits. */
    public final Optional<StoredRecord> readCommitted(Session session, Bytes id) throws SQLException {
        return readsCommitted(session) ? read(session, id) : Optional.empty();
    }

    /** Cuts a query to its first rows, whose number becomes its last parameter. */
    public String firstRows(String query) {
        return query + " LIMIT ?";
    }

    /** Locks up to so many expired rows for the session's transaction, and waits for none. */
    public List<Bytes> lockExpired(Session session, int limit) throws SQLException {
        return session.query(firstRows(sql.selectExpired) + " FOR UPDATE SKIP LOCKED", List.of(limit), row -> id(row));
    }

    public static UUID owner(Row row) throws SQLException {
        return StoredForms.owner(ByteBuffer.wrap(row.bytes(1)));
    }

    /** Reads {@link Statements#row}. */
    public final StoredRecord record(Row row) throws SQLException {
        StoredRecord.requireKnownFormat(row.number(2));
        byte[] result = row.bytesOrNull(15);
        State state =
                switch (row.text(3)) {
                    case "done" -> result != null && result.length == 0 ? State.RESULT_TO_FOLLOW : State.DONE;
                    case "ahead" -> State.RESULT_TO_FOLLOW;
                    default -> State.CLAIMED;
                };
        return new StoredRecord(
                id(row),
                StoredForms.owner(ByteBuffer.wrap(row.bytes(4))),
                state,
                Bytes.of(row.bytes(5)),
                Bytes.of(row.bytes(6)),
                new Label(row.text(7), row.text(8), row.text(9), row.text(10), row.text(11)),
                result == null || state != State.DONE ? null : Bytes.of(result),
                result == null || state != State.CLAIMED ? null : Bytes.of(result),
                time(row, 12),
                time(row, 13),
                time(row, 14),
                time(row, 16));
    }
}

package io.idem.internal.table;

import io.idem.internal.store.TableStore;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.OpenSearch;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The table in one database, through whichever driver. */
public abstract class Table extends Rows implements TableStore {

    /** Bounds the search for due records, so that it stays far from the records that have an ordinary expiry. */
    private static final Duration LONGEST_OVERDUE = Duration.ofDays(50 * 365);

    private final Sessions sessions;
    private final Joined joined;
    private final Rows beside;

    protected Table(Dialect dialect, Sessions sessions) {
        super(dialect, sessions::apart);
        this.sessions = sessions;
        this.beside = new Rows(dialect, new Connector() {
            @Override
            public <T> T run(Session.Work<T> work) {
                return sessions.beside(session -> dialect.beside(session, work));
            }
        });
        this.joined = new Joined();
    }

    /** The table in the one database that all nodes agree on. */
    protected abstract Table home();

    @Override
    public ClaimResult claim(Claim claim, Bytes markId) {
        return claimThenLook(claim, markId);
    }

    @Override
    public boolean canReserve() {
        return dialect.reservations() != null;
    }

    @Override
    public @Nullable ClaimResult reserve(Claim claim, Bytes markId) {
        sessions.awaitTurn();
        return joined.run(session -> reservations().reserve(session, claim, markId))
                .orElse(null);
    }

    @Override
    public void insertReserved(Claim claim, StoredRecord.State state, @Nullable Bytes result) {
        joined.run(session -> reservations().insert(session, claim, state, result));
    }

    protected final Reservations reservations() {
        return Objects.requireNonNull(dialect.reservations());
    }

    @Override
    public IdempotencyStore beside() {
        return beside;
    }

    @Override
    public InTransaction inTransaction() {
        return joined;
    }

    @Override
    public List<StoredRecord> findByKey(Label wanted, Predicate<StoredRecord> hasItsId, int limit) {
        List<Object> parameters = List.of(wanted.namespace(), wanted.operation(), wanted.key(), limit);
        return search(dialect.firstRows(dialect.sql.selectByKey), parameters, dialect::record).stream()
                .filter(record -> record.label().hasKeyOf(wanted))
                .toList();
    }

    @Override
    public List<Bytes> erase(String namespace, String callerStart, Predicate<StoredRecord> chosen) {
        List<Object> parameters = List.of(Label.readable(namespace), literalInPattern(callerStart) + "%");
        // The ids first, since the results together may not fit in memory.
        return search(dialect.sql.selectByCaller, parameters, dialect::id).stream()
                .filter(id -> read(id).filter(record -> record.label().isCallIn(namespace)
                                && record.label().caller().startsWith(callerStart)
                                && chosen.test(record)
                                && erase(record))
                        .isPresent())
                .toList();
    }

    /** For {@code LIKE} with the escape character {@code !}. The pattern may match a little more than the text. */
    private static String literalInPattern(String text) {
        // A bracket opens a character class in SQL Server, and Oracle refuses an escaped one.
        return text.replaceAll("[!%_]", "!$0").replace('[', '_');
    }

    private boolean erase(StoredRecord record) {
        List<Object> parameters = List.of(UUID.randomUUID(), dialect.id(record.id()), record.owner());
        return run(session ->
                        session.update(record.isDone() ? dialect.sql.eraseDone : dialect.sql.eraseRunning, parameters))
                == 1;
    }

    /** No index serves these, so they take as long as they take, and must lock nothing. */
    private <T> List<T> search(String query, List<Object> parameters, Row.Mapper<T> mapper) {
        return sessions.unhurried(withoutLocks(query, parameters, mapper));
    }

    /** At the pool's own isolation level, a read might lock rows, or show rows that never commit. */
    private <T> Session.Work<List<T>> withoutLocks(String query, List<Object> parameters, Row.Mapper<T> mapper) {
        return session ->
                dialect.atReadCommitted(session, own -> dialect.prepare(own).query(query, parameters, mapper));
    }

    @Override
    public List<StoredRecord> findInDoubt(String namespace, int limit) {
        Label internal = Label.internal(namespace, "");
        List<Object> parameters = List.of(internal.namespace(), internal.operation(), limit);
        return run(session -> session.query(dialect.firstRows(dialect.sql.selectInDoubt), parameters, dialect::record))
                .stream()
                .filter(record -> record.label().isCallIn(namespace))
                .toList();
    }

    /** The index of running rows finds the open rows, and the database keeps the oldest of those. */
    @Override
    public List<StoredRecord> findOldest(OpenSearch search, int limit) {
        StringBuilder query = new StringBuilder(dialect.sql.selectAnyInDoubt);
        List<Object> parameters = new ArrayList<>(List.of(search.namespace(), Label.INTERNAL));
        if (!search.operation().isEmpty()) {
            query.append(" AND (operation = ? OR operation LIKE ? ESCAPE '!')");
            parameters.addAll(List.of(search.operation(), literalInPattern(search.operation()) + "#%"));
        }
        if (!search.text().isEmpty()) {
            query.append(" AND (LOWER(idem_key) LIKE LOWER(?) ESCAPE '!' OR LOWER(caller) LIKE LOWER(?) ESCAPE '!')");
            parameters.addAll(Collections.nCopies(2, "%" + literalInPattern(search.text()) + "%"));
        }
        OpenSearch.Place after = search.after();
        if (after != null) {
            query.append(" AND created_at >= ? AND (created_at > ? OR id > ?)");
            Object time = dialect.time(after.createdAt());
            parameters.addAll(List.of(time, time, dialect.id(after.id())));
        }
        parameters.add(limit);
        return search(dialect.firstRows(query + " ORDER BY created_at, id"), parameters, dialect::record);
    }

    /** A due record expires {@link Claim#KEPT_AFTER_DUE} after its due time, so the index on the expiry lists these records. */
    @Override
    public List<StoredRecord> findDue(String namespace, Set<String> operations, int limit) {
        if (operations.isEmpty()) {
            return List.of();
        }
        List<Object> parameters = new ArrayList<>(
                List.of(Claim.KEPT_AFTER_DUE.minus(LONGEST_OVERDUE), Claim.KEPT_AFTER_DUE, Label.readable(namespace)));
        operations.forEach(operation -> parameters.add(Label.readable(operation)));
        parameters.add(limit);
        String query = dialect.firstRows(dialect.sql.selectDue(operations.size()));
        return sessions.apart(withoutLocks(query, parameters, dialect::record)).stream()
                .filter(record -> record.isDue() && record.label().isCallIn(namespace))
                .toList();
    }

    /** The secret is kept in the audience column of a row that runs for ever, so that one insert stores it. */
    @Override
    public Bytes secret(Bytes id, Label label, Bytes candidate) {
        Claim row = new Claim(
                id, UUID.randomUUID(), Bytes.of(new byte[16]), candidate, label, Claim.FOREVER, Duration.ZERO);
        ClaimResult result = Stream.generate(() -> home().claim(row))
                .limit(100)
                .filter(answer -> !(answer instanceof ClaimResult.Busy))
                .findFirst()
                .orElseThrow(() -> StoreException.notApplied("Another node is storing the token secret", null));
        return result instanceof ClaimResult.Found found ? found.record().audience() : candidate;
    }

    @Override
    public boolean renew(Claim claim) {
        if (claim.lease().isZero() || !sessions.hasSpare()) {
            return super.renew(claim);
        }
        try {
            // A false is checked, in case a wrapper around the application's pool chooses the schema.
            return new Rows(dialect, sessions::onSpare).renew(claim) || super.renew(claim);
        } catch (StoreException e) {
            // Not in the pool's line, which may be longer than the lease.
            return beside.renew(claim);
        }
    }

    @Override
    public Instant now() {
        return home().run(dialect::now);
    }

    @Override
    public boolean hasOneWriter() {
        return dialect.hasOneWriter();
    }

    private final class Joined extends Rows implements InTransaction {

        Joined() {
            super(Table.this.dialect, sessions::inTransaction);
        }

        @Override
        public ClaimResult claim(Claim claim, Bytes markId, boolean first) {
            if (first) {
                sessions.awaitTurn();
            }
            Placeholders placeholders = first ? null : dialect.placeholders();
            return placeholders == null
                    ? claimInTransaction(claim, markId, first, beside)
                    : placeholders.before(claim, this, beside, () -> claimInTransaction(claim, markId, false, beside));
        }

        @Override
        public boolean completeAheadOfResult(Claim claim) {
            return write(
                    dialect.sql.completeAhead,
                    List.of(Bytes.EMPTY, claim.retention(), dialect.id(claim.id()), claim.owner()));
        }

        @Override
        public boolean holdForCommit(Claim claim) {
            Table apart = Table.this;
            return run(session -> dialect.holdOwner(session, claim))
                    .map(claim.owner()::equals)
                    // The transaction is older than the row, or is in another of the router's databases.
                    // InnoDB has also locked a row that is deleted, so a renewal of that would wait for this very
                    // thread.
                    .orElseGet(
                            () -> (!locksWhatItFinds() || apart.find(claim.id()).isPresent()) && apart.renew(claim));
        }

        @Override
        public boolean locksWhatItFinds() {
            return dialect.locksWhatItFinds();
        }

        @Override
        public boolean isDoomed(StoreException failure) {
            return failure.getCause() instanceof SQLException sql && dialect.isDoomed(sql);
        }
    }
}

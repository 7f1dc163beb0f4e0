package io.idem.jdbc;

import io.idem.internal.store.TableStore;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowMapper;

/** The table in one database. Behind a routing data source there is one of these for each database that calls reach. */
final class JdbcStore extends Rows implements TableStore, AutoCloseable {

    private final Connections connections;
    private final Joined joined;
    private final Rows beside;
    private final String route;

    /** Null when this store is for one database. */
    private final @Nullable Routing routing;

    private final BooleanSupplier knowsItsDatabase;

    static JdbcStore on(DataSource dataSource, Dialect dialect, BooleanSupplier knowsItsDatabase) {
        Routing routing = Routing.behind(dataSource);
        Connections connections = new Connections(
                dataSource,
                routing == null ? () -> dataSource : routing::current,
                new SparePools(),
                Connections.newWaiters(),
                dialect.hasNetwork());
        return new JdbcStore(dialect, connections, routing, "", knowsItsDatabase);
    }

    private JdbcStore(
            Dialect dialect,
            Connections connections,
            @Nullable Routing routing,
            String route,
            BooleanSupplier knowsItsDatabase) {
        super(dialect, connections::apart);
        this.connections = connections;
        this.routing = routing;
        this.route = route;
        this.knowsItsDatabase = knowsItsDatabase;
        this.beside = new Rows(dialect, new Connector() {
            @Override
            public <T> T run(Session.Work<T> work) {
                return connections.beside(session -> dialect.beside(session, work));
            }
        });
        this.joined = new Joined();
    }

    @Override
    public Object transactionResource() {
        // No transaction manager binds anything under the store itself.
        return dialect.joinsTransactions() ? connections.application() : this;
    }

    @Override
    public ClaimResult claim(Claim claim, Bytes markId) {
        return claim(claim, markId, true, beside);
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
        // A bracket opens a character class in SQL Server, and Oracle refuses an escaped one.
        String pattern = callerStart.replaceAll("[!%_]", "!$0").replace('[', '_') + "%";
        List<Object> parameters = List.of(Label.readable(namespace), pattern);
        // The ids first, since the results together may not fit in memory.
        return search(dialect.sql.selectByCaller, parameters, (row, number) -> dialect.id(row)).stream()
                .filter(id -> read(id).filter(record -> record.label().isCallIn(namespace)
                                && record.label().caller().startsWith(callerStart)
                                && chosen.test(record)
                                && erase(record))
                        .isPresent())
                .toList();
    }

    private boolean erase(StoredRecord record) {
        List<Object> parameters = List.of(UUID.randomUUID(), dialect.id(record.id()), record.owner());
        return run(session ->
                        session.update(record.isDone() ? dialect.sql.eraseDone : dialect.sql.eraseRunning, parameters))
                == 1;
    }

    /** No index serves these, so they take as long as they take, and must lock nothing. */
    private <T> List<T> search(String query, List<Object> parameters, RowMapper<T> mapper) {
        return run(session -> {
            connections.waitForReplies(session.connection(), 0);
            return dialect.atReadCommitted(
                    session.connection(), own -> dialect.prepare(own).query(query, parameters, mapper));
        });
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
        if (claim.lease().isZero() || !connections.hasSpare()) {
            return super.renew(claim);
        }
        try {
            // A false is checked, in case a wrapper around the application's pool chooses the schema.
            return new Rows(dialect, connections::onSpare).renew(claim) || super.renew(claim);
        } catch (StoreException e) {
            // Not in the pool's line, which may be longer than the lease.
            return beside.renew(claim);
        }
    }

    @Override
    public void close() {
        connections.spares().close();
    }

    @Override
    public Instant now() {
        return home().run(dialect::now);
    }

    @Override
    public JdbcStore pinned() {
        return routing == null ? this : at(routing, routing.current());
    }

    private JdbcStore home() {
        return routing == null ? this : at(routing, routing.home);
    }

    @Override
    public String route() {
        return route;
    }

    @Override
    public boolean knowsItsDatabase() {
        return knowsItsDatabase.getAsBoolean();
    }

    @Override
    public boolean hasOneWriter() {
        return dialect.hasOneWriter();
    }

    /** The databases that this node has used. */
    Collection<DataSource> databases() {
        return routing == null ? List.of(connections.application()) : routing.inUse();
    }

    private JdbcStore at(Routing router, DataSource database) {
        return new JdbcStore(dialect, connections.to(database), null, router.nameOf(database), knowsItsDatabase);
    }

    private final class Joined extends Rows implements InTransaction {

        Joined() {
            super(JdbcStore.this.dialect, connections::inTransaction);
        }

        @Override
        public ClaimResult claim(Claim claim, Bytes markId, boolean first) {
            return claim(claim, markId, first, beside);
        }

        @Override
        public boolean completeAheadOfResult(Claim claim) {
            return write(
                    dialect.sql.completeAhead,
                    List.of(Bytes.EMPTY, claim.retention(), dialect.id(claim.id()), claim.owner()));
        }

        @Override
        public boolean holdForCommit(Claim claim) {
            JdbcStore apart = JdbcStore.this;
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

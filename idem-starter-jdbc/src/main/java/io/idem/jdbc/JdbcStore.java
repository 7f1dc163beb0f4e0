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
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The table in one database. Behind a routing data source there is one of these for each database that calls reach. */
final class JdbcStore extends Rows implements TableStore, AutoCloseable {

    private final Connections connections;
    private final Joined joined;
    private final Rows beside;
    private final String route;

    /** Null when this store is for one database. */
    private final @Nullable Routing routing;

    private final Map<DataSource, JdbcStore> pinned = new ConcurrentHashMap<>();

    JdbcStore(Dialect dialect, DataSource dataSource, Executor waiters) {
        this(dialect, dataSource, Routing.behind(dataSource), waiters);
    }

    private JdbcStore(Dialect dialect, DataSource dataSource, @Nullable Routing routing, Executor waiters) {
        this(
                dialect,
                new Connections(
                        dataSource, routing == null ? () -> dataSource : routing::current, new SparePools(), waiters),
                routing,
                "");
    }

    private JdbcStore(Dialect dialect, Connections connections, @Nullable Routing routing, String route) {
        super(dialect, connections::apart);
        this.connections = connections;
        this.routing = routing;
        this.route = route;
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
        String query = dialect.firstRows(dialect.sql.selectByKey);
        return run(session -> {
            // No index serves this, so it takes as long as it takes, and must lock nothing.
            Connections.waitForReplies(session.connection(), 0);
            return dialect.atReadCommitted(session.connection(), own -> own.query(query, parameters, dialect::record));
        });
    }

    @Override
    public List<StoredRecord> findInDoubt(String namespace, int limit) {
        Label internal = Label.internal(namespace, "");
        List<Object> parameters = List.of(internal.namespace(), internal.operation(), limit);
        return run(session -> session.query(dialect.firstRows(dialect.sql.selectInDoubt), parameters, dialect::record));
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
        return renewsOnSpare(claim) || super.renew(claim);
    }

    /** A false is checked by the caller, in case a wrapper around the application's pool chooses the schema. */
    private boolean renewsOnSpare(Claim claim) {
        try {
            return !claim.lease().isZero()
                    && connections.hasSpare()
                    && new Rows(dialect, connections::onSpare).renew(claim);
        } catch (StoreException e) {
            LoggerFactory.getLogger(JdbcStore.class).debug("Renewing a lease through the application's pool", e);
            return false;
        }
    }

    @Override
    public void close() {
        connections.spares().close();
    }

    @Override
    public Instant now() {
        return home().run(session ->
                        session.first("SELECT " + dialect.sql.now, List.of(), (row, number) -> dialect.time(row, 1)))
                .orElseThrow();
    }

    @Override
    public JdbcStore pinned() {
        return routing == null ? this : at(routing, routing.current());
    }

    private JdbcStore home() {
        return routing == null ? this : at(routing, routing.home());
    }

    @Override
    public String route() {
        return route;
    }

    /** The databases that this node has used. */
    Collection<DataSource> databases() {
        return routing == null ? List.of(connections.application()) : pinned.keySet();
    }

    private JdbcStore at(Routing router, DataSource database) {
        return pinned.computeIfAbsent(
                database,
                target -> new JdbcStore(
                        dialect,
                        new Connections(
                                connections.application(), () -> target, connections.spares(), connections.waiters()),
                        null,
                        router.nameOf(target)));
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
            // No result is empty, so in the table that stands for one that is to follow.
            return complete(claim, Bytes.EMPTY);
        }

        @Override
        public boolean holdForCommit(Claim claim) {
            JdbcStore apart = JdbcStore.this;
            return run(session -> dialect.holdOwner(session, claim.id()))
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

package io.idem.jdbc;

import io.idem.internal.store.TableStore;
import io.idem.internal.table.Dialect;
import io.idem.internal.table.Table;
import io.idem.internal.transaction.JtaTransactions;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoreException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The table in one database. Behind a routing data source there is one of these for each database that calls reach. */
final class JdbcStore extends Table implements AutoCloseable {

    private final Connections connections;
    private final String route;

    /** Null when this store is for one database. */
    private final @Nullable Routing routing;

    private final BooleanSupplier knowsItsDatabase;

    static JdbcStore on(
            DataSource dataSource, Dialect dialect, BooleanSupplier knowsItsDatabase, @Nullable JtaTransactions jta) {
        Routing routing = Routing.behind(dataSource);
        Connections connections = new Connections(
                dataSource,
                routing == null ? () -> dataSource : routing::current,
                new SparePools(),
                new SecondConnections(jta),
                PoolingProxy.before(routing == null ? dataSource : routing.home),
                dialect.hasNetwork());
        return new JdbcStore(dialect, connections, routing, "", knowsItsDatabase);
    }

    private JdbcStore(
            Dialect dialect,
            Connections connections,
            @Nullable Routing routing,
            String route,
            BooleanSupplier knowsItsDatabase) {
        super(dialect, connections);
        this.connections = connections;
        this.routing = routing;
        this.route = route;
        this.knowsItsDatabase = knowsItsDatabase;
    }

    @Override
    public Object transactionResource() {
        // No transaction manager binds anything under the store itself.
        return dialect.joinsTransactions() ? connections.application() : this;
    }

    @Override
    public boolean insertWithCommit(Claim claim, @Nullable Bytes result, Consumer<StoreException> whenRefused) {
        return connections.holdBack(new RecordWithCommit(reservations(), claim, result, whenRefused));
    }

    @Override
    public void close() {
        connections.spares().close();
    }

    @Override
    public JdbcStore pinned() {
        return routing == null ? this : at(routing, routing.current());
    }

    @Override
    public List<TableStore> inEachDatabase() {
        if (routing == null) {
            return List.of(this);
        }
        return routing.listedOrUsed().entrySet().stream()
                .sorted(Map.Entry.comparingByValue())
                .<TableStore>map(named -> at(named.getKey(), named.getValue()))
                .toList();
    }

    @Override
    protected JdbcStore home() {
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

    /** The databases that this node has used. */
    Collection<DataSource> databases() {
        return routing == null ? List.of(connections.application()) : routing.inUse();
    }

    private JdbcStore at(Routing router, DataSource database) {
        return at(database, router.nameOf(database));
    }

    private JdbcStore at(DataSource database, String name) {
        return new JdbcStore(dialect, connections.to(database), null, name, knowsItsDatabase);
    }
}

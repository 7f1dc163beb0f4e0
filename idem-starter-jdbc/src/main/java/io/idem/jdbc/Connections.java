package io.idem.jdbc;

import io.idem.internal.table.Session;
import io.idem.internal.table.Sessions;
import io.idem.internal.watch.CommitHook;
import io.idem.spi.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * Connections for the store: the application's transaction's, or one of its own.
 *
 * @param application the data source as transaction managers know it
 * @param target the database behind it, where it routes
 * @param hasNetwork false for an embedded database, whose driver fails when it is given a network time-out
 */
record Connections(
        DataSource application,
        Supplier<DataSource> target,
        SparePools spares,
        SecondConnections seconds,
        PoolingProxy proxy,
        boolean hasNetwork)
        implements Sessions {

    Connections to(DataSource database) {
        return new Connections(application, () -> database, spares, seconds, proxy, hasNetwork);
    }

    /** For a database that has frozen, or a network that drops packets. */
    private static final int REPLY_WAIT_MILLIS = 5_000;

    static final boolean HIBERNATE =
            isPresent("org.hibernate.Session") && isPresent("org.springframework.orm.jpa.EntityManagerHolder");

    @Override
    public <T> T inTransaction(Session.Work<T> work) {
        Connection connection = DataSourceUtils.getConnection(application);
        try {
            // Spring makes a holder for each transaction, while a data source may hand out one connection many times.
            Object holder = TransactionSynchronizationManager.getResource(application);
            return work.on(new JdbcSession(connection, true, holder != null ? holder : connection, null));
        } catch (SQLException e) {
            throw failure(e);
        } finally {
            DataSourceUtils.releaseConnection(connection, application);
        }
    }

    /** Leaves the write to the commit of the application's transaction. An unknown wrapper might commit past the hook. */
    boolean holdBack(CommitHook.LastWrite write) {
        return Pools.isTransparent(target.get())
                && inTransaction(session -> {
                    Connection connection = JdbcSession.connectionOf(session);
                    return connection.isWrapperFor(CommitHook.class)
                            && connection.unwrap(CommitHook.class).holdBack(write);
                });
    }

    /** The driver sends BEGIN with the first statement, so a call that waits here has no server connection yet. */
    @Override
    public void awaitTurn() {
        ProxyPool proxied = proxy.poolOf(target.get());
        if (proxied != null) {
            proxied.turns.take();
        }
    }

    @Override
    public <T> T apart(Session.Work<T> work) {
        DataSource database = target.get();
        // Synchronization is also active where a transaction, and its connection, is suspended.
        boolean holdsOne = TransactionSynchronizationManager.isSynchronizationActive()
                || TransactionSynchronizationManager.hasResource(application)
                || (HIBERNATE && OpenInView.holdsConnection(application));
        return holdsOne ? beside(work) : closing(fromPool(database), work);
    }

    @Override
    public <T> T unhurried(Session.Work<T> work) {
        return apart(session -> {
            waitForReplies(JdbcSession.connectionOf(session), 0);
            return work.on(session);
        });
    }

    @Override
    public <T> T beside(Session.Work<T> work) {
        DataSource database = target.get();
        Connection idle = HIBERNATE && database == application ? OpenInView.idleConnection(application) : null;
        if (idle != null) {
            return on(idle, work);
        }
        ProxyPool proxied = proxy.poolOf(database);
        if (proxied == null
                || !TransactionSynchronizationManager.hasResource(application)
                || !spares.canOpenBeside(database)) {
            return onSpareOrSecond(database, () -> spares.openBeside(database), work);
        }
        ProxyPool.Call call = new ProxiedCall(this, database);
        return proxied.watch(call, () -> onSpareOrSecond(database, () -> proxied.openSpare(call), work));
    }

    private interface Opening {
        Connection open() throws SQLException;
    }

    private record ProxiedCall(Connections connections, DataSource database) implements ProxyPool.Call {

        @Override
        public Connection openSpare() throws SQLException {
            return connections.spares.openBeside(database);
        }

        @Override
        public boolean ownConnectionAnswers() {
            return connections.inTransaction(
                    session -> JdbcSession.connectionOf(session).isValid(1));
        }

        @Override
        public SparePools.Sizes sizes() {
            return SparePools.sizesBeside(database);
        }
    }

    private <T> T onSpareOrSecond(DataSource database, Opening opening, Session.Work<T> work) {
        Connection spare = spareFor(database, opening);
        return spare != null
                ? closing(spare, work)
                : seconds.use(() -> fromPool(database), second -> closing(second, work));
    }

    @Override
    public boolean hasSpare() {
        return spares.canOpenBeside(target.get());
    }

    @Override
    public <T> T onSpare(Session.Work<T> work) {
        try {
            return closing(spares.openBeside(target.get()), work);
        } catch (SQLException e) {
            throw StoreException.notApplied("No spare connection to the database", e);
        }
    }

    private <T> T closing(Connection connection, Session.Work<T> work) {
        try {
            return on(connection, work);
        } finally {
            JdbcUtils.closeConnection(connection);
        }
    }

    private <T> T on(Connection connection, Session.Work<T> work) {
        try {
            int usualWait = waitForReplies(connection, REPLY_WAIT_MILLIS);
            try {
                return committed(connection, work);
            } finally {
                if (!connection.isClosed()) {
                    waitForReplies(connection, usualWait);
                }
            }
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** A wrapper around the pool may choose a tenant's schema, so there a spare serves only if it leads to the same. */
    private @Nullable Connection spareFor(DataSource database, Opening opening) {
        boolean plain = Pools.isTransparent(database);
        if (!spares.canOpenBeside(database) || !(plain || TransactionSynchronizationManager.hasResource(application))) {
            return null;
        }
        Connection spare = null;
        try {
            spare = opening.open();
            if (plain || placeOf(spare).equals(placeOfTransaction())) {
                return spare;
            }
        } catch (SQLException e) {
            LoggerFactory.getLogger(Connections.class).debug("Going on with the application's pool", e);
        }
        JdbcUtils.closeConnection(spare);
        return null;
    }

    private List<String> placeOfTransaction() throws SQLException {
        Connection connection = DataSourceUtils.doGetConnection(application);
        try {
            return placeOf(connection);
        } finally {
            DataSourceUtils.releaseConnection(connection, application);
        }
    }

    private static List<String> placeOf(Connection connection) throws SQLException {
        return List.of(
                String.valueOf(connection.getMetaData().getURL()),
                String.valueOf(connection.getCatalog()),
                String.valueOf(connection.getSchema()));
    }

    /** Returns the wait that the connection had. A sharding layer's has no network of its own, and takes none. */
    int waitForReplies(Connection connection, int millis) throws SQLException {
        if (!hasNetwork) {
            return 0;
        }
        try {
            int before = connection.getNetworkTimeout();
            connection.setNetworkTimeout(Runnable::run, millis);
            return before;
        } catch (SQLFeatureNotSupportedException e) {
            return 0;
        }
    }

    static <T> T committed(Connection connection, Session.Work<T> work) throws SQLException {
        if (connection.getAutoCommit()) {
            return work.on(new JdbcSession(connection, false));
        }
        try {
            T result = work.on(new JdbcSession(connection, false));
            connection.commit();
            return result;
        } catch (SQLException | RuntimeException e) {
            try {
                connection.rollback();
            } catch (SQLException broken) {
                e.addSuppressed(broken);
            }
            throw e;
        }
    }

    static <T> T inOwnTransaction(Connection connection, Session.Work<T> work) throws SQLException {
        boolean autoCommit = connection.getAutoCommit();
        connection.setAutoCommit(false);
        if (!autoCommit) {
            // A pool's own test of the connection may have begun one.
            connection.commit();
        }
        try {
            return committed(connection, work);
        } finally {
            connection.setAutoCommit(autoCommit);
        }
    }

    private static Connection fromPool(DataSource database) {
        try {
            return database.getConnection();
        } catch (SQLException e) {
            throw StoreException.notApplied("No connection to the database", e);
        }
    }

    private static StoreException failure(SQLException e) {
        return StoreException.unanswered("The database did not take idem's statement", e);
    }

    static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, Connections.class.getClassLoader());
    }
}

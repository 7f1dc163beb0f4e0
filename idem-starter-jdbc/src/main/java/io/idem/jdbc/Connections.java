package io.idem.jdbc;

import io.idem.internal.config.Daemons;
import io.idem.internal.table.Session;
import io.idem.internal.table.Sessions;
import io.idem.spi.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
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
 * @param waiters threads that wait for the pool on behalf of a thread that must not
 * @param hasNetwork false for an embedded database, whose driver fails when it is given a network time-out
 */
record Connections(
        DataSource application, Supplier<DataSource> target, SparePools spares, Executor waiters, boolean hasNetwork)
        implements Sessions {

    Connections to(DataSource database) {
        return new Connections(application, () -> database, spares, waiters, hasNetwork);
    }

    /** A wait that has timed out goes on in its thread. Past this many, the next is refused at once. */
    static Executor newWaiters() {
        // Idle threads end by themselves, so this pool needs no shutdown.
        return new ThreadPoolExecutor(
                0, 32, 1, TimeUnit.MINUTES, new SynchronousQueue<>(), Daemons.named("idem-connection-"));
    }

    /** When every thread holds one connection and wants a second, the pool never frees up. */
    private static final Duration SECOND_CONNECTION_WAIT = Duration.ofSeconds(2);

    /** For a database that has frozen, or a network that drops packets. */
    private static final int REPLY_WAIT_MILLIS = 5_000;

    static final boolean HIBERNATE =
            isPresent("org.hibernate.Session") && isPresent("org.springframework.orm.jpa.EntityManagerHolder");

    @Override
    public <T> T inTransaction(Session.Work<T> work) {
        Connection connection = DataSourceUtils.getConnection(application);
        try {
            return work.on(new JdbcSession(connection, true));
        } catch (SQLException e) {
            throw failure(e);
        } finally {
            DataSourceUtils.releaseConnection(connection, application);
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
        Connection spare = spareFor(database);
        return closing(spare != null ? spare : secondFromPool(database), work);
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
    private @Nullable Connection spareFor(DataSource database) {
        boolean plain = Pools.isTransparent(database);
        if (!spares.canOpenBeside(database) || !(plain || TransactionSynchronizationManager.hasResource(application))) {
            return null;
        }
        Connection spare = null;
        try {
            spare = spares.openBeside(database);
            if (plain || placeOf(spare).equals(inTransaction(session -> placeOf(JdbcSession.connectionOf(session))))) {
                return spare;
            }
        } catch (SQLException | StoreException e) {
            LoggerFactory.getLogger(Connections.class).debug("Going on with the application's pool", e);
        }
        JdbcUtils.closeConnection(spare);
        return null;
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

    private Connection secondFromPool(DataSource database) {
        CompletableFuture<Connection> second;
        try {
            second = CompletableFuture.supplyAsync(() -> fromPool(database), waiters);
        } catch (RejectedExecutionException e) {
            throw StoreException.notApplied("Too many calls wait for a second connection", e);
        }
        try {
            return second.get(SECOND_CONNECTION_WAIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException | InterruptedException e) {
            var unused = second.thenAccept(JdbcUtils::closeConnection);
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw StoreException.notApplied("No second connection for a thread that holds one", e);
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

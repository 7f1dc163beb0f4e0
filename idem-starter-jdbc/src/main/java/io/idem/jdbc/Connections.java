package io.idem.jdbc;

import io.idem.spi.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import javax.sql.DataSource;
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
 */
record Connections(DataSource application, Supplier<DataSource> target, Executor waiters) {

    /** When every thread holds one connection and wants a second, the pool never frees up. */
    private static final Duration SECOND_CONNECTION_WAIT = Duration.ofSeconds(2);

    /** For a database that has frozen, or a network that drops packets. */
    private static final int REPLY_WAIT_MILLIS = 5_000;

    private static final boolean HIBERNATE =
            isPresent("org.hibernate.Session") && isPresent("org.springframework.orm.jpa.EntityManagerHolder");

    <T> T inTransaction(Session.Work<T> work) {
        Connection connection = DataSourceUtils.getConnection(application);
        try {
            return work.on(new Session(connection, true));
        } catch (SQLException e) {
            throw failure(e);
        } finally {
            DataSourceUtils.releaseConnection(connection, application);
        }
    }

    /** The work is committed when this returns. */
    <T> T apart(Session.Work<T> work) {
        DataSource database = target.get();
        Connection borrowed = HIBERNATE && database == application ? OpenInView.idleConnection(application) : null;
        Connection connection = borrowed != null ? borrowed : open(database);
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
        } finally {
            if (borrowed == null) {
                JdbcUtils.closeConnection(connection);
            }
        }
    }

    /** Returns the wait that the connection had. A sharding layer's has no network of its own, and takes none. */
    static int waitForReplies(Connection connection, int millis) throws SQLException {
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
            return work.on(new Session(connection, false));
        }
        try {
            T result = work.on(new Session(connection, false));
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

    /** Does the work in a transaction of its own at READ COMMITTED, whatever the pool's settings. */
    static <T> T atReadCommitted(Connection connection, Session.Work<T> work) throws SQLException {
        int isolation = connection.getTransactionIsolation();
        boolean autoCommit = connection.getAutoCommit();
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        connection.setAutoCommit(false);
        try {
            return committed(connection, work);
        } finally {
            connection.setAutoCommit(autoCommit);
            connection.setTransactionIsolation(isolation);
        }
    }

    private Connection open(DataSource database) {
        // Synchronization is also active where a transaction, and its connection, is suspended.
        boolean holdsOne = TransactionSynchronizationManager.isSynchronizationActive()
                || TransactionSynchronizationManager.hasResource(application)
                || (HIBERNATE && OpenInView.holdsConnection(application));
        if (!holdsOne) {
            return fromPool(database);
        }
        CompletableFuture<Connection> second = CompletableFuture.supplyAsync(() -> fromPool(database), waiters);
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

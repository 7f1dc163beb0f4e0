package io.idem.simulation;

import io.idem.internal.effect.Effect;
import io.idem.internal.effect.Frame;
import io.idem.internal.rules.Trace;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.SmartTransactionObject;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Spring's own transaction handling on the simulated database. It reports writes to idem as a watched connection does. */
@SuppressWarnings("serial") // Never serialized.
final class TransactionManager extends AbstractPlatformTransactionManager implements ResourceTransactionManager {

    /** What Spring binds to the thread. */
    static final class Connection {
        final Database.Transaction transaction;
        final List<Effect> writes = new ArrayList<>();
        boolean rollbackOnly;

        Connection(Database.Transaction transaction) {
            this.transaction = transaction;
        }
    }

    private final class Handle implements SmartTransactionObject {
        Connection connection = current(database);

        @Override
        public boolean isRollbackOnly() {
            return connection.rollbackOnly;
        }
    }

    private final Node node;
    private final Database database;

    TransactionManager(Node node, Database database) {
        this.node = node;
        this.database = database;
    }

    static Connection current(Database database) {
        return (Connection) TransactionSynchronizationManager.getResource(database);
    }

    @Override
    public Object getResourceFactory() {
        return database;
    }

    @Override
    protected Object doGetTransaction() {
        return new Handle();
    }

    @Override
    protected boolean isExistingTransaction(Object handle) {
        return ((Handle) handle).connection != null;
    }

    @Override
    protected void doBegin(Object handle, TransactionDefinition definition) {
        node.requireAlive();
        ((Handle) handle).connection = new Connection(database.begin(node));
        TransactionSynchronizationManager.bindResource(database, ((Handle) handle).connection);
    }

    @Override
    protected void doCommit(DefaultTransactionStatus status) {
        Connection connection = connectionOf(status);
        Frame frame = node.frame();
        if (frame != null) {
            frame.beforeCommit();
        }
        connection.writes.forEach(Effect::begin);
        // Whether the commit has arrived or not, the node sees only a broken connection.
        boolean committed;
        try {
            committed = node.at("commit", connection.transaction::commit, applied -> brokenConnection());
        } finally {
            connection.transaction.rollBack();
        }
        if (!committed) {
            throw brokenConnection();
        }
        connection.writes.forEach(write -> write.end(Trace.STANDS));
    }

    private static TransactionSystemException brokenConnection() {
        return new TransactionSystemException("The commit has failed", new SQLException("Closed", "08006"));
    }

    @Override
    protected void doRollback(DefaultTransactionStatus status) {
        connectionOf(status).transaction.rollBack();
        connectionOf(status).writes.forEach(write -> write.end(Trace.NOTHING));
    }

    @Override
    protected Object doSuspend(Object handle) {
        ((Handle) handle).connection = null;
        return TransactionSynchronizationManager.unbindResource(database);
    }

    @Override
    protected void doResume(Object handle, Object suspended) {
        TransactionSynchronizationManager.bindResource(database, suspended);
    }

    @Override
    protected void doSetRollbackOnly(DefaultTransactionStatus status) {
        connectionOf(status).rollbackOnly = true;
    }

    @Override
    protected void doCleanupAfterCompletion(Object handle) {
        TransactionSynchronizationManager.unbindResource(database);
    }

    private static Connection connectionOf(DefaultTransactionStatus status) {
        return ((Handle) status.getTransaction()).connection;
    }
}

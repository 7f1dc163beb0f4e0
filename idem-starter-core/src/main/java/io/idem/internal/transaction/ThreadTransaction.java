package io.idem.internal.transaction;

import io.idem.internal.rules.TypeNames;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A transaction that a {@link PlatformTransactionManager} has begun on this thread. */
final class ThreadTransaction extends Transaction {

    final TransactionExecution execution;
    final PlatformTransactionManager manager;
    private final @Nullable Object resource;
    private final @Nullable Object connection;
    private final boolean opaque;
    private final RunningCalls calls;

    ThreadTransaction(
            TransactionExecution execution,
            PlatformTransactionManager manager,
            @Nullable Transaction parent,
            @Nullable Object resource,
            boolean opaque,
            RunningCalls calls) {
        super(parent);
        this.execution = execution;
        this.manager = manager;
        this.resource = resource;
        this.connection = resource == null ? null : TransactionSynchronizationManager.getResource(resource);
        this.opaque = opaque;
        this.calls = calls;
    }

    @Override
    public boolean isActive() {
        return isOpen()
                && ((resource != null && connection != null)
                        ? isOn(resource)
                        : TransactionSynchronizationManager.isActualTransactionActive());
    }

    /** A bound connection alone says nothing: another database's transaction may have bound it for one query. */
    @Override
    public boolean isOn(Object dataSource) {
        return connection != null && TransactionSynchronizationManager.getResource(dataSource) == connection;
    }

    @Override
    public boolean isRollbackOnly() {
        return execution.isRollbackOnly();
    }

    @Override
    public void markRollbackOnly(boolean methodHasAdvice) {
        if (methodHasAdvice && isInnermostAdvised()) {
            execution.setRollbackOnly();
        } else {
            manager.rollback(manager.getTransaction(
                    new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_MANDATORY)));
        }
    }

    @Override
    public boolean isInnermostAdvised() {
        try {
            return TransactionAspectSupport.currentTransactionStatus() == execution;
        } catch (NoTransactionException none) {
            return false;
        }
    }

    /** Spring tells no listener of a commit that a synchronization stops with a {@code TransactionException}. */
    @Override
    boolean hasEndedSilently() {
        return execution.isCompleted();
    }

    /** Spring still has the connection bound to the thread, where no statement would ever be committed. */
    @Override
    public void runAfterEnd(Runnable work) {
        new TransactionTemplate(
                        manager, new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_NOT_SUPPORTED))
                .executeWithoutResult(suspended -> work.run());
    }

    @Override
    public boolean isOpaque() {
        return opaque;
    }

    @Override
    public boolean defersWrites() {
        return TypeNames.isUnder(manager, "org.springframework.orm.");
    }

    @Override
    public void flush() {
        if (execution instanceof TransactionStatus status) {
            status.flush();
        }
    }

    @Override
    public void assumeWrite() {
        PendingWrite write =
                calls.assumeWrite("transaction of " + manager.getClass().getSimpleName(), this);
        if (write != null) {
            writes.add(write);
        }
    }
}

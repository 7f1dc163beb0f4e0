package io.idem.internal.engine;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.UnexpectedRollbackException;

/** One on an R2DBC connection. */
final class ConnectionTransaction extends Transaction {

    /** Stops the commit of a method's own transaction. Its caller never sees this. */
    static final class QuietRollback extends UnexpectedRollbackException {

        private static final long serialVersionUID = 1;

        QuietRollback() {
            super("The guarded call has failed");
        }
    }

    /** Null for the transaction itself. */
    final @Nullable String savepoint;

    private final Object factory;
    private final CallStack calls;
    private final @Nullable CallContext begunIn;
    private final Set<List<Object>> written = new HashSet<>(2);
    private volatile @Nullable UnexpectedRollbackException rollback;

    ConnectionTransaction(
            Object factory,
            @Nullable Transaction parent,
            @Nullable String savepoint,
            CallStack calls,
            @Nullable Frame begunIn) {
        super(parent);
        this.factory = factory;
        this.savepoint = savepoint;
        this.calls = calls;
        this.begunIn = begunIn == null ? null : begunIn.call();
    }

    /** What its commit is to fail with, once it is marked. */
    @Nullable
    UnexpectedRollbackException rollback() {
        return rollback;
    }

    synchronized void addWrite(Frame frame, Effect.Name name) {
        List<Object> write = List.of(frame, name);
        Effect effect = written.contains(write) ? null : frame.effect(name, Effect.Kind.WRITE, this);
        if (effect != null) {
            written.add(write);
            writes.add(effect);
        }
    }

    /** A suspended one is not in the subscriber's context, so nobody asks it. */
    @Override
    boolean isActive() {
        return isOpen();
    }

    @Override
    boolean isOn(Object resource) {
        return resource == factory;
    }

    @Override
    boolean isRollbackOnly() {
        return rollback != null;
    }

    /** Spring's reactive manager commits whatever a participant has asked for, so the connection has to refuse. */
    @Override
    void markRollbackOnly(boolean methodHasAdvice) {
        rollback = methodHasAdvice && isInnermostAdvised() && !hasRolledBack()
                ? new QuietRollback()
                : new UnexpectedRollbackException(
                        "The transaction was rolled back, because a guarded call in it has failed");
    }

    /** Nothing but the transaction advice stands between a call's start and the places that ask this. */
    @Override
    boolean isInnermostAdvised() {
        Frame frame = calls.top();
        return frame != null && frame.call() == begunIn;
    }
}

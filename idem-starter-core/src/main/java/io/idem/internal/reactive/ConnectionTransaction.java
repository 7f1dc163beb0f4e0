package io.idem.internal.reactive;

import io.idem.internal.effect.CallStack;
import io.idem.internal.effect.Effect;
import io.idem.internal.effect.Frame;
import io.idem.internal.effect.Run;
import io.idem.internal.transaction.PendingWrite;
import io.idem.internal.transaction.Transaction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.UnexpectedRollbackException;

/** A transaction on an R2DBC connection. */
final class ConnectionTransaction extends Transaction {

    /** Stops the commit of a method's own transaction. Its caller never sees this. */
    static final class QuietRollback extends UnexpectedRollbackException {

        private static final long serialVersionUID = 1;

        QuietRollback() {
            super("The guarded call has failed");
        }
    }

    /** One effect stands for all statements of a frame that write under the same name. */
    private record Written(Effect effect, int statements) {}

    /** Null for the transaction itself. */
    final @Nullable String savepoint;

    private final Object factory;
    private final CallStack calls;
    private final @Nullable Run begunIn;
    private final Map<List<Object>, Written> written = new HashMap<>(2);

    /** In the transaction itself: the writes that would commit without their calls' records, and have not begun. */
    private final Set<PendingWrite> unrecorded = ConcurrentHashMap.newKeySet(2);

    private volatile boolean mayHaveCommitted;
    private final AtomicBoolean probed = new AtomicBoolean();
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
        this.begunIn = begunIn == null ? null : begunIn.run();
    }

    /** What its commit is to fail with, once it is marked. */
    @Nullable
    UnexpectedRollbackException rollback() {
        return rollback;
    }

    /** Returns what takes this statement's write back. */
    synchronized Runnable addWrite(Frame frame, Effect.Name name) {
        List<Object> key = List.of(frame, name);
        Written earlier = written.get(key);
        Effect effect = earlier != null ? earlier.effect() : frame.writeIn(this, name);
        if (effect == null) {
            return () -> {};
        }
        written.put(key, new Written(effect, earlier == null ? 1 : earlier.statements() + 1));
        if (earlier == null) {
            writes.add(effect);
            if (!holdsRecordsOf(frame)) {
                ((ConnectionTransaction) root()).unrecorded.add(effect);
            }
        }
        AtomicBoolean withdrawn = new AtomicBoolean();
        return () -> {
            if (withdrawn.compareAndSet(false, true)) {
                withdraw(key);
            }
        };
    }

    private synchronized void withdraw(List<Object> key) {
        Written all = written.remove(key);
        if (all != null && all.statements() > 1) {
            written.put(key, new Written(all.effect(), all.statements() - 1));
        } else if (all != null) {
            writes.remove(all.effect());
            all.effect().withdraw();
        }
    }

    /** Whoever commits this transaction then commits those records too, and their repeats are refused. */
    private boolean holdsRecordsOf(Frame frame) {
        return frame.runs().stream().allMatch(call -> {
            Transaction holder = call.transaction();
            return call.hasRecordInTransaction() && holder != null && holder.root() == root();
        });
    }

    /** The writes of this transaction and its savepoints that have to begin now, because of a commit that idem may miss. */
    List<PendingWrite> writesAtRisk(boolean statementMayCommit, List<ConnectionTransaction> open) {
        if (statementMayCommit) {
            mayHaveCommitted = true;
        }
        return mayHaveCommitted && !unrecorded.isEmpty()
                ? open.stream()
                        .flatMap(each -> each.writes.stream())
                        .filter(unrecorded::remove)
                        .toList()
                : List.of();
    }

    /** A write that commits together with its calls' records needs no mark. */
    boolean commitNeedsMark() {
        return writes.stream().anyMatch(write -> (mayHaveCommitted || unrecorded.contains(write)) && write.needsMark());
    }

    boolean mayHaveCommitted() {
        return mayHaveCommitted;
    }

    /** True only the first time, since a second probe would hide a commit that came before it. */
    boolean needsProbe() {
        return probed.compareAndSet(false, true);
    }

    boolean isProbed() {
        return probed.get();
    }

    synchronized void adoptWritesOf(ConnectionTransaction inner) {
        writes.addAll(inner.writes);
        inner.writes.clear();
        inner.written.clear();
    }

    /** A suspended one is not in the subscriber's context, so nobody asks it. */
    @Override
    public boolean isActive() {
        return isOpen();
    }

    @Override
    public boolean isOn(Object resource) {
        return resource == factory;
    }

    @Override
    public boolean isRollbackOnly() {
        return rollback != null;
    }

    /** Spring's reactive manager commits whatever a participant has asked for, so the connection has to refuse. */
    @Override
    public void markRollbackOnly(boolean methodHasAdvice) {
        rollback = methodHasAdvice && isInnermostAdvised() && !hasRolledBack()
                ? new QuietRollback()
                : new UnexpectedRollbackException(
                        "The transaction was rolled back, because a guarded call in it has failed");
    }

    /** Nothing but the transaction advice stands between a call's start and the places that ask this. */
    @Override
    public boolean isInnermostAdvised() {
        Frame frame = calls.top();
        return frame != null && frame.run() == begunIn;
    }
}

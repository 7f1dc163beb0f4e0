package io.idem.internal.blocking;

import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Trace;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A write transaction that Spring has begun on this thread, or a nested one inside it. */
final class Transaction {

    enum Outcome {
        COMMITTED,
        ROLLED_BACK,
        UNKNOWN
    }

    /** Stops the commit of a call whose record or lock has been taken over. */
    interface Fence {
        /** Throws a refusal to stop it. Never a {@code TransactionException}, after which Spring would commit. */
        void check(Transaction committing);
    }

    final TransactionExecution execution;
    final PlatformTransactionManager manager;

    /** The transaction in which this one is a savepoint. */
    final @Nullable Transaction parent;

    /** As Spring reports it. For a savepoint that is released, this is its parent's outcome. */
    final CompletableFuture<Outcome> outcome = new CompletableFuture<>();

    /** Checked before the commit, for calls that have returned and wait for it. */
    final List<Fence> fences = new ArrayList<>();

    /** The locks that are held until this transaction ends. */
    final Map<String, Lease> locks = new HashMap<>();

    /** What leased calls in this transaction will have recorded if it commits. */
    final Map<Bytes, StoredRecord> records = new ConcurrentHashMap<>(0);

    /** Whether idem cannot see the statements in this transaction. */
    final boolean isOpaque;

    /** Where it cannot tell whether a call has written here, it takes it that the call has. */
    final List<Effect> assumedWrites = new ArrayList<>();

    /** Begun for a repeat that did not run in it. It holds no work, so no call counts its end. */
    boolean idle;

    private final @Nullable Object resource;
    private final @Nullable Object connection;
    private volatile boolean committing;
    private volatile boolean rollingBack;
    /** Set where a commit is known to have rolled back, although Spring reports something else. */
    private volatile boolean refused;

    Transaction(
            TransactionExecution execution,
            PlatformTransactionManager manager,
            @Nullable Transaction parent,
            @Nullable Object resource,
            boolean isOpaque) {
        this.isOpaque = isOpaque;
        this.execution = execution;
        this.manager = manager;
        this.parent = parent;
        this.resource = resource;
        this.connection = resource == null ? null : TransactionSynchronizationManager.getResource(resource);
    }

    /** False in the callbacks after its end, where Spring still shows its connection. */
    boolean isOpen() {
        return !committing && !rollingBack;
    }

    /** Open, and not suspended. */
    boolean isActive() {
        return isOpen()
                && ((resource != null && connection != null)
                        ? isOn(resource)
                        : TransactionSynchronizationManager.isActualTransactionActive());
    }

    /** A bound connection alone says nothing: another database's transaction may have bound it for one query. */
    boolean isOn(Object dataSource) {
        return connection != null && TransactionSynchronizationManager.getResource(dataSource) == connection;
    }

    /** This transaction, or for a savepoint that has been released, the one that its work now belongs to. */
    Transaction openOne() {
        return isOpen() || parent == null ? this : parent.openOne();
    }

    /** Notes a leased call that waits for this transaction. The same call later in it would wait for ever. */
    void remember(Claim claim, Captured captured) {
        records.put(
                claim.id(),
                captured.ending() == Ending.SUCCESS
                        ? StoredRecord.done(claim, captured.result(), Instant.EPOCH, Instant.EPOCH)
                        : StoredRecord.running(claim.lapsed(), Instant.EPOCH, Instant.EPOCH));
    }

    /** The transaction that commits this one's work. */
    Transaction root() {
        return parent == null ? this : parent.root();
    }

    /** Whether its work is being committed or has been, as far as is known. */
    boolean hasReachedCommit() {
        return committing && !rollingBack && !hasRolledBack() && (parent == null || parent.hasReachedCommit());
    }

    boolean hasRolledBack() {
        return refused || outcome.getNow(Outcome.UNKNOWN) == Outcome.ROLLED_BACK;
    }

    /** Takes a commit that seemed lost as refused, which only its exception shows. */
    void commitWasRefused() {
        if (outcome.getNow(Outcome.COMMITTED) == Outcome.UNKNOWN) {
            refused = true;
            assumedWrites.forEach(write -> write.end(Trace.NOTHING));
        }
    }

    /** After an error that the method has caught, PostgreSQL answers a commit by rolling back, without a word. */
    void doom() {
        refused = true;
    }

    /** How it has ended. */
    Outcome outcome() {
        return refused ? Outcome.ROLLED_BACK : outcome.join();
    }

    @Nullable
    StoredRecord recordOf(Bytes id) {
        StoredRecord record = records.get(id);
        return record != null || parent == null ? record : parent.recordOf(id);
    }

    void assumeWrite(@Nullable Frame frame) {
        Effect.Name name =
                new Effect.Name("transaction of " + manager.getClass().getSimpleName(), "");
        Effect write = frame == null ? null : frame.effect(name, Effect.Kind.WRITE, this);
        if (write != null) {
            assumedWrites.add(write);
        }
    }

    /** Whether writes may wait in a persistence context, unseen, until the commit. */
    boolean defersWrites() {
        return Stream.<Class<?>>iterate(manager.getClass(), Objects::nonNull, Class::getSuperclass)
                .anyMatch(type -> type.getName().startsWith("org.springframework.orm."));
    }

    void beginCommit() {
        committing = true;
        try {
            if (parent == null) {
                assumedWrites.forEach(Effect::begin);
            }
        } catch (RuntimeException notMarked) {
            committing = false;
            throw notMarked;
        }
    }

    void beginRollback() {
        rollingBack = true;
    }

    /** Spring reports a connection lost during the commit as a rollback, which the database may not have done. */
    Outcome outcomeOfRollback() {
        return committing && parent == null ? Outcome.UNKNOWN : Outcome.ROLLED_BACK;
    }

    /** Sends a persistence context's pending writes, so that a result shows their ids and versions. */
    void flush() {
        if (execution instanceof TransactionStatus status) {
            status.flush();
        }
    }

    /**
     * The method's own transaction rolls back quietly. A caller's is marked as by any participant, so that the caller
     * gets an exception instead of believing that it has committed.
     */
    void markRollbackOnly(boolean methodHasAdvice) {
        if (methodHasAdvice && isInnermostAdvised()) {
            execution.setRollbackOnly();
        } else {
            manager.rollback(manager.getTransaction(
                    new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_MANDATORY)));
        }
    }

    /** Whether the innermost {@code @Transactional} method on this thread began this transaction. */
    boolean isInnermostAdvised() {
        try {
            return TransactionAspectSupport.currentTransactionStatus() == execution;
        } catch (NoTransactionException none) {
            return false;
        }
    }
}

package io.idem.internal.transaction;

import io.idem.internal.rules.Trace;
import io.idem.spi.Bytes;
import io.idem.spi.StoredRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A write transaction, or a savepoint in one. */
public abstract class Transaction {

    public enum Outcome {
        COMMITTED,
        ROLLED_BACK,
        UNKNOWN
    }

    /** The transaction in which this one is a savepoint. */
    public final @Nullable Transaction parent;

    /** As Spring reports it. For a savepoint that is released, this is its parent's outcome. */
    public final CompletableFuture<Outcome> outcome = new CompletableFuture<>();

    /** Completes just after {@link #outcome}, when the calls that have waited for the outcome are settled. Not for a savepoint. */
    public final CompletableFuture<Void> ended = new CompletableFuture<>();

    /** Checked before the commit, for calls that have returned and wait for it. */
    public final List<Fence> fences = new ArrayList<>();

    /** The fences of the locks that are held until this transaction ends, by resource. */
    public final Map<String, Fence> locks = new HashMap<>();

    /** What leased calls in this transaction will have recorded if it commits. */
    final Map<Bytes, StoredRecord> records = new ConcurrentHashMap<>(0);

    /** The writes that begin with its commit, where no JDBC connection keeps track of them. */
    public final List<PendingWrite> writes = new ArrayList<>();

    /** Begun for a repeat that did not run in it. It holds no work, so no call counts its end. */
    public boolean idle;

    private volatile boolean committing;
    private volatile boolean rollingBack;
    /** Set where a commit is known to have rolled back, although Spring reports something else. */
    private volatile boolean refused;

    public Transaction(@Nullable Transaction parent) {
        this.parent = parent;
    }

    /** Open, and not suspended. */
    public abstract boolean isActive();

    /** Whether it is the one that work on this data source or connection factory would join. */
    public abstract boolean isOn(Object resource);

    public abstract boolean isRollbackOnly();

    /**
     * The method's own transaction rolls back quietly. A caller's is marked so that the caller gets an exception instead of
     * believing that it has committed.
     */
    public abstract void markRollbackOnly(boolean methodHasAdvice);

    /** Whether the innermost {@code @Transactional} method began this transaction. */
    public abstract boolean isInnermostAdvised();

    /** Whether it has ended without idem's hearing of it. */
    boolean hasEndedSilently() {
        return false;
    }

    /** Whether idem cannot see its statements, and so takes it that a call has written in it. */
    public boolean isOpaque() {
        return false;
    }

    /** Whether writes may wait in a persistence context, unseen, until the commit. */
    public boolean defersWrites() {
        return false;
    }

    /** Sends a persistence context's pending writes, so that a result shows their ids and versions. */
    public void flush() {}

    /** Takes it that the innermost run has written in it. For a transaction that is opaque, or defers its writes. */
    public void assumeWrite() {}

    /** Runs the application's code in a callback after this transaction's end, so that the code does not join it. */
    public void runAfterEnd(Runnable work) {
        work.run();
    }

    /** False in the callbacks after its end, where Spring still shows its connection. */
    public boolean isOpen() {
        return !committing && !rollingBack;
    }

    /** This transaction, or for a savepoint that has been released, the one that its work now belongs to. */
    public Transaction openOne() {
        return isOpen() || parent == null ? this : parent.openOne();
    }

    /** Notes a leased call that waits for this transaction. The same call later in it would wait for ever. */
    public void remember(StoredRecord record) {
        records.put(record.id(), record);
    }

    /** The transaction that commits this one's work. */
    public Transaction root() {
        return parent == null ? this : parent.root();
    }

    /** Whether its work is being committed or has been, as far as is known. */
    public boolean hasReachedCommit() {
        return committing && !rollingBack && !hasRolledBack() && (parent == null || parent.hasReachedCommit());
    }

    public boolean hasRolledBack() {
        return refused || outcome.getNow(Outcome.UNKNOWN) == Outcome.ROLLED_BACK;
    }

    /** Takes a commit that seemed lost as refused, which only its exception shows. */
    public void commitWasRefused() {
        if (outcome.getNow(Outcome.COMMITTED) == Outcome.UNKNOWN) {
            refused = true;
            writes.forEach(write -> write.end(Trace.NOTHING));
        }
    }

    /** After an error that the method has caught, PostgreSQL answers a commit by rolling back, without a word. */
    public void doom() {
        refused = true;
    }

    /** How it has ended. */
    public Outcome outcome() {
        return refused ? Outcome.ROLLED_BACK : outcome.join();
    }

    public @Nullable StoredRecord recordOf(Bytes id) {
        StoredRecord record = records.get(id);
        return record != null || parent == null ? record : parent.recordOf(id);
    }

    public void beginCommit() {
        committing = true;
        try {
            if (parent == null) {
                writes.forEach(PendingWrite::begin);
            }
        } catch (RuntimeException notMarked) {
            committing = false;
            throw notMarked;
        }
    }

    public void beginRollback() {
        rollingBack = true;
    }

    /** Spring reports a connection lost during the commit as a rollback, which the database may not have done. */
    Outcome outcomeOfRollback() {
        return committing && parent == null ? Outcome.UNKNOWN : Outcome.ROLLED_BACK;
    }
}

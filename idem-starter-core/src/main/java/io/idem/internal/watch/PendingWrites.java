package io.idem.internal.watch;

import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.effect.RecordsInTransaction;
import io.idem.internal.rules.Trace;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The writes that wait for the end of a JDBC connection's transaction.
 *
 * <p>A procedure, or a driver's own object, can commit that transaction without idem's seeing it. A call whose record is in
 * the transaction needs nothing more, since the record then commits too. For any other call, the write is marked at once,
 * and the database is asked before a rollback whether the transaction is still the same.
 */
final class PendingWrites {

    /**
     * @param isRecorded whether its calls' records commit whenever it does
     * @param isUnseen whether it stands for all that is done with an object that idem cannot follow
     */
    private record Write(EffectFrame frame, Effect.Name name, Effect effect, boolean isRecorded, boolean isUnseen) {}

    private final List<Write> writes = new ArrayList<>();
    private final RecordsInTransaction records = new RecordsInTransaction();
    private final CommitProbe probe;

    /** How many writes were pending at each savepoint. */
    private final IdentityHashMap<@Nullable Object, Integer> savepoints = new IdentityHashMap<>(2);

    private int countAtLastSavepoint;
    private boolean mayCommitUnseen;

    PendingWrites(CommitProbe probe) {
        this.probe = probe;
    }

    boolean isEmpty() {
        return writes.isEmpty();
    }

    void noteStatementIn(@Nullable EffectFrame frame) {
        if (frame != null) {
            records.noteStatementIn(frame);
        }
    }

    /** Returns null if the write is nobody's effect, or if an earlier write of the same name stands for it. */
    @Nullable
    Effect add(EffectFrame frame, Effect.Name name) {
        return add(frame, name, false);
    }

    void addUnseen(EffectFrame frame, Effect.Name name) {
        add(frame, name, true);
    }

    private @Nullable Effect add(EffectFrame frame, Effect.Name name, boolean isUnseen) {
        Write write = addIfNew(frame, name, isUnseen);
        if (write != null && mayCommitUnseen) {
            prepareForUnseenCommit(write);
        }
        return write == null ? null : write.effect();
    }

    private synchronized @Nullable Write addIfNew(EffectFrame frame, Effect.Name name, boolean isUnseen) {
        for (int i = writes.size() - 1;
                i >= countAtLastSavepoint && writes.get(i).frame().equals(frame);
                i--) {
            if (writes.get(i).name().equals(name)) {
                return null;
            }
        }
        Effect effect = frame.writeInTransaction(name);
        if (effect == null) {
            return null;
        }
        Write write = new Write(frame, name, effect, records.holdAllOf(frame), isUnseen);
        writes.add(write);
        return write;
    }

    /** Takes back the write that was added last. */
    synchronized void withdraw(Effect effect) {
        if (!writes.isEmpty() && writes.get(writes.size() - 1).effect() == effect) {
            writes.remove(writes.size() - 1);
            effect.withdraw();
        }
    }

    void mayCommitUnseen() {
        if (!mayCommitUnseen) {
            List.copyOf(writes).forEach(this::prepareForUnseenCommit);
            mayCommitUnseen = true;
        }
    }

    private void prepareForUnseenCommit(Write write) {
        if (!write.isRecorded()) {
            write.effect().begin();
            probe.set();
        }
    }

    void savepointSet(@Nullable Object savepoint) {
        countAtLastSavepoint = writes.size();
        if (!writes.isEmpty()) {
            savepoints.put(savepoint, writes.size());
        }
    }

    void savepointReleased(Object savepoint) {
        savepoints.remove(savepoint);
    }

    /** An unseen commit may have taken the savepoint away, so the writes then stay until the transaction ends. */
    void beforeRollbackTo(Object savepoint) {
        if (!mayCommitUnseen) {
            end(savepoints.getOrDefault(savepoint, 0), Trace.NOTHING);
        }
    }

    void beforeRollback() {
        if (!writes.isEmpty()) {
            probe.clearIfStillThere();
        }
        endAll(Trace.NOTHING);
    }

    /** A pool closes a broken connection on a thread of its own, so the database cannot be asked here. */
    void beforeClose() {
        endAll(Trace.NOTHING);
    }

    void beginAll() {
        writes.forEach(write -> write.effect().begin());
    }

    synchronized void endAll(Trace trace) {
        end(0, trace == Trace.NOTHING && probe.isSet() ? Trace.UNKNOWN : trace);
        records.clear();
        probe.clear();
        mayCommitUnseen = false;
    }

    private synchronized void end(int from, Trace trace) {
        List<Write> ended = writes.subList(Math.min(from, writes.size()), writes.size());
        for (Write write : ended) {
            // After a rollback by hand, the code still has the connection, and can go on with the driver's object.
            boolean mayGoOn = write.isUnseen() && !RecordsInTransaction.isEndedBySpring(write.effect());
            write.effect().end(trace == Trace.NOTHING && mayGoOn ? Trace.UNKNOWN : trace);
        }
        ended.clear();
        countAtLastSavepoint = writes.size();
        if (writes.isEmpty() && !savepoints.isEmpty()) {
            savepoints.clear();
        }
    }
}

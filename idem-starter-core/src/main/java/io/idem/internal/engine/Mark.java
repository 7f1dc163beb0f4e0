package io.idem.internal.engine;

import io.idem.IdempotencyException;
import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.key.Identity;
import io.idem.internal.rules.Arrival;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Verdict;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import io.idem.spi.TransactionalStore;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A second record of a call, committed by itself, that names its steps and its first effect outside its transaction. A
 * rollback or a crash erases a transactional claim, and the mark then tells the repeat what stands. It has a lease, so
 * that a repeat waits while its call is still being settled.
 */
final class Mark {

    /** The mark is rewritten for each step. */
    private static final int MAX_STEPS = 1000;

    private final Engine engine;
    private final IdempotencyStore pinned;
    private final Arrival arrival;
    private final ReentrantLock lock = new ReentrantLock();
    private final Set<String> steps = new CopyOnWriteArraySet<>();
    private final Set<String> effects = new CopyOnWriteArraySet<>();
    private @Nullable Lease lease;
    private boolean ended;

    /** After a write has failed, the store may have the mark in either state, so no more may rest on it. */
    private volatile @Nullable IdempotencyException refusal;

    Mark(Engine engine, IdempotencyStore pinned, Arrival arrival) {
        this.engine = engine;
        this.pinned = pinned;
        this.arrival = arrival;
    }

    Bytes id() {
        return Note.twin(arrival.claim().id());
    }

    /** Where marks and steps are written: the call's transaction may hold the pool's last connection. */
    IdempotencyStore store() {
        return pinned instanceof TransactionalStore table ? table.beside() : pinned;
    }

    Set<String> steps() {
        return steps;
    }

    /** Makes an earlier run's mark this one's. False if somebody else was quicker. */
    boolean takeOver(StoredRecord earlier) {
        Note note = Note.of(earlier);
        steps.addAll(note.steps());
        effects.addAll(note.effects());
        if (!note.resumable() && effects.isEmpty()) {
            effects.add("effect of an earlier run");
        }
        Lease next = newLease();
        if (next.takeOver(earlier.owner())) {
            lease = next;
            prolongSteps();
        }
        return lease != null;
    }

    /** Each retry starts the call's retention again. A step that expired under its call would run a second time. */
    private void prolongSteps() {
        Claim call = arrival.claim();
        for (String name : steps) {
            store().find(Identity.stepId(call.id(), call.fingerprint(), name)).ifPresent(step -> {
                Claim longer = Claim.like(step, step.owner(), Duration.ZERO, call.lifetime());
                if (step.isDone()) {
                    store().complete(longer, step.result());
                } else if (!step.isRunning()) {
                    store().renew(longer);
                }
            });
        }
    }

    void beforeEffect(String name) {
        writeIf(() -> effects.isEmpty() && effects.add(name));
    }

    void beforeStep(String name) {
        if (steps.size() >= MAX_STEPS && !steps.contains(name)) {
            throw new IllegalStateException("A call may have " + MAX_STEPS + " steps at most");
        }
        writeIf(() -> steps.add(name) || lease == null);
    }

    /** The refusal, if another run's mark has stood in the way. This run must then not commit, whatever it catches. */
    @Nullable
    IdempotencyException lost() {
        return refusal instanceof StoreUnavailable ? null : refusal;
    }

    private void writeIf(BooleanSupplier changed) {
        lock.lock();
        try {
            if (refusal != null) {
                throw refusal;
            }
            List<String> stepsBefore = List.copyOf(steps);
            // Work that outlives its call, such as a request that nobody waits for, finds the record settled.
            if (!ended && changed.getAsBoolean()) {
                refusal = write();
            }
            if (refusal != null) {
                steps.retainAll(stepsBefore);
                throw refusal;
            }
        } finally {
            lock.unlock();
        }
    }

    /** The mark's own insert is the last word: a claim with an old snapshot may have missed another run's. */
    private @Nullable IdempotencyException write() {
        try {
            if (lease != null) {
                return lease.rewrite(note().toBytes()) ? null : new InFlight();
            }
            Lease first = newLease();
            ClaimResult result = Lease.whileBusy(first::claim);
            if (result instanceof ClaimResult.Won) {
                lease = first;
                return unlessOvertaken();
            }
            Verdict verdict = arrival.verdictOn(result);
            boolean resumed = verdict == Verdict.TAKE_OVER
                    && result instanceof ClaimResult.Found found
                    && Note.of(found.record()).resumable()
                    && takeOver(found.record());
            return resumed ? null : refusalFor(verdict);
        } catch (StoreException e) {
            return new StoreUnavailable(e);
        }
    }

    /** A run does not notice that its connection has died. Its repeat may have finished, and removed its own mark. */
    private @Nullable IdempotencyException unlessOvertaken() {
        return store().find(arrival.claim().id())
                .filter(record -> !record.owner().equals(arrival.claim().owner()))
                .map(arrival::verdictOn)
                .filter(verdict -> verdict != Verdict.TAKE_OVER)
                .map(Mark::refusalFor)
                .orElse(null);
    }

    /** It is too late for a replay here, but the next try will get one. */
    private static IdempotencyException refusalFor(Verdict verdict) {
        return new Admission.Obstacle(verdict == Verdict.REPLAY ? Verdict.WAIT : verdict, null).refusal();
    }

    /** Called after the call's record is settled. Without that record's fate, the mark stays as it is, and lapses. */
    void end(@Nullable Settlement call, boolean recordIsCommitted) {
        lock.lock();
        try {
            ended = true;
            if (lease == null) {
                return;
            }
            if (call == null) {
                lease.apply(new Settlement(Fate.IN_DOUBT, null, null));
            } else if (call.fate() == Fate.FREED
                    || (call.fate() == Fate.DONE && recordIsCommitted && steps.isEmpty())) {
                lease.giveBack();
            } else {
                Note left = call.note() == null ? note() : call.note();
                Note marks = new Note(true, left.resumable(), left.effects(), List.copyOf(steps));
                lease.apply(new Settlement(call.fate(), marks.toBytes(), marks));
            }
        } finally {
            lock.unlock();
        }
    }

    private Note note() {
        return new Note(true, effects.isEmpty(), List.copyOf(effects), List.copyOf(steps));
    }

    private Lease newLease() {
        return new Lease(
                store(), arrival.claim().under(id()).withNote(note().toBytes()), engine.upkeep, engine.reporter);
    }
}

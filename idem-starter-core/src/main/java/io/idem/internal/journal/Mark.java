package io.idem.internal.journal;

import io.idem.IdempotencyException;
import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.hold.Lease;
import io.idem.internal.hold.Settlement;
import io.idem.internal.hold.Upkeep;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.Arrival;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Progress;
import io.idem.internal.rules.Standing;
import io.idem.internal.rules.UndoState;
import io.idem.internal.rules.Verdict;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.store.Refuse;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import io.idem.spi.TransactionalStore;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.util.Assert;

/**
 * A second record of a call, committed by itself, that names its steps and its first effect outside its transaction. A
 * rollback or a crash erases a transactional claim, and the mark then tells the repeat what stands. It has a lease, so
 * that a repeat waits while its call is still being settled.
 */
final class Mark {

    private final StepProgress steps;
    private final Schedule schedule;
    private final Chronicle chronicle;

    private final Upkeep upkeep;
    private final Reporter reporter;
    private final IdempotencyStore pinned;
    private final Arrival arrival;
    private final ReentrantLock lock = new ReentrantLock();
    private final Set<String> effects = new CopyOnWriteArraySet<>();
    private volatile @Nullable Lease lease;
    private boolean ended;
    private volatile boolean salted;

    /** Set once the call is done, and its steps have been given their expiry. */
    private volatile boolean expires;

    /** After a write has failed, the store may have the mark in either state, so no more may rest on it. */
    private volatile @Nullable IdempotencyException refusal;

    Mark(
            IdempotencyStore pinned,
            Arrival arrival,
            StepProgress steps,
            Schedule schedule,
            Chronicle chronicle,
            Upkeep upkeep,
            Reporter reporter) {
        this.schedule = schedule;
        this.chronicle = chronicle;
        this.upkeep = upkeep;
        this.reporter = reporter;
        this.pinned = pinned;
        this.arrival = arrival;
        this.steps = steps;
    }

    Bytes id() {
        return Note.twin(arrival.claim().id());
    }

    /** Where marks and steps are written: the call's transaction may hold the pool's last connection. */
    IdempotencyStore store() {
        return pinned instanceof TransactionalStore table ? table.beside() : pinned;
    }

    String route() {
        return ChosenStores.routeOf(pinned);
    }

    /** Whether this run has written the mark, or has taken it over. */
    boolean exists() {
        return lease != null;
    }

    boolean isLost() {
        Lease held = lease;
        return held != null && held.isLost();
    }

    /** Whether the call's records are to be written without an expiry. See {@link StepRecords}. */
    boolean keepsCallOpen() {
        return !expires && !steps.isEmpty();
    }

    /** Takes in what an earlier run's record or mark says. */
    void continueFrom(Note earlier) {
        steps.continueFrom(earlier);
        if (earlier.salted()) {
            salted = true;
        }
        if (steps.undo().isUndoing()) {
            schedule.forbidBooking();
        }
    }

    /** Makes an earlier run's mark this one's. False if somebody else was quicker. */
    boolean takeOver(StoredRecord earlier) {
        Note note = Note.of(earlier);
        effects.addAll(note.effects());
        if (note.standing() != Standing.UNFINISHED && effects.isEmpty()) {
            effects.add("effect of an earlier run");
        }
        Lease next = newLease();
        if (next.takeOver(earlier.owner())) {
            lease = next;
        }
        return lease != null;
    }

    /** Learns which steps earlier runs have left, so that this run cannot lose one of them. */
    void readEarlierSteps() {
        readSteps(steps.progress().steps());
    }

    void readSteps(List<String> names) {
        stepRecords().readAndKeep(names).forEach((name, step) -> steps.begunEarlier(name, step.isDone()));
    }

    void beforeEffect(String name) {
        writeIf(() -> effects.isEmpty() && effects.add(name));
    }

    void close() {
        locked(() -> ended = true);
    }

    /** Never waits. It returns false also while another thread is writing the mark. */
    boolean closeIfUnused() {
        if (!lock.tryLock()) {
            return false;
        }
        try {
            boolean isUnused = lease == null && steps.isEmpty();
            ended |= isUnused;
            return isUnused;
        } finally {
            lock.unlock();
        }
    }

    /** Runs writes that let a step or a step key begin. The call cannot end meanwhile, and must not have ended. */
    void whileOpen(Runnable writes) {
        locked(() -> {
            Assert.state(
                    !ended,
                    "A step cannot begin, because its guarded call has ended and would not account for its effect."
                            + " Let the method wait for its steps.");
            writes.run();
        });
    }

    void beforeStep(String name, @Nullable String outer, boolean hasRandomKey) {
        writeIf(() -> {
            boolean isNew = steps.reach(name, outer);
            boolean isFirstWithRandomKey = hasRandomKey && steps.changeUndo(UndoState::withRandomKeys);
            return isNew || isFirstWithRandomKey || lease == null;
        });
    }

    /** Stores the decision, and returns false if another run has taken the call. Nothing may be undone before that. */
    boolean decideToUndo(List<UndoState.Pending> pending) {
        lock.lock();
        boolean stored = false;
        try {
            // Whatever was marked has turned out to have left nothing, or there would be no undo.
            effects.clear();
            steps.changeUndo(undo -> undo.withPending(pending));
            schedule.setMayBook(false);
            stored = refusal == null && Objects.requireNonNull(lease).rewriteAsNewOwner(note().toBytes());
            return stored;
        } finally {
            if (!stored) {
                steps.changeUndo(undo -> undo.withPending(List.of()));
                schedule.setMayBook(true);
            }
            lock.unlock();
        }
    }

    /**
     * Called once a step is claimed. A run that has paused before that may find its call freed by a retry or an operator,
     * neither of whom has seen the step. Nothing would list its charge.
     */
    void requireHeld() {
        whileOpen(() -> writeIf(() -> true));
    }

    void beforeKey(String name, Instant now) {
        writeIf(() -> steps.handOutKey(name, now));
    }

    /** If the node dies after this effect, {@code recover} may find the call done, and would not know of a lost step. */
    void beforeRecoverableEffect() {
        writeIf(steps::noteStepsNotYetPassed);
    }

    /** If the node dies just after the commit, whoever closes the mark must know which steps are to stay listed. */
    void beforeSuccess() {
        try {
            if (steps.noteSkippedSteps()) {
                writeIf(() -> true);
            }
        } catch (IdempotencyException e) {
            // A lost mark stops the commit. Otherwise the success stands, and the mark's last write says the same.
            LoggerFactory.getLogger(Mark.class).debug("The skipped steps were not noted before the commit", e);
        }
    }

    /** The refusal, if another run's mark has stood in the way. This run must then not commit, whatever it catches. */
    @Nullable
    IdempotencyException lost() {
        return refusal instanceof StoreUnavailable ? null : refusal;
    }

    private void writeIf(BooleanSupplier changed) {
        locked(() -> {
            if (refusal != null) {
                throw refusal;
            }
            Progress before = steps.progress();
            // Work that outlives its call, such as a request that nobody waits for, finds the record settled.
            if (!ended && changed.getAsBoolean()) {
                refusal = write();
            }
            if (refusal != null) {
                steps.goBackTo(before);
                throw refusal;
            }
        });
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
            if (verdict == Verdict.TAKE_OVER
                    && result instanceof ClaimResult.Found found
                    && takeOverLate(found.record())) {
                return null;
            }
            return refusalFor(verdict);
        } catch (StoreException e) {
            return new StoreUnavailable(e);
        }
    }

    /** The method has begun without knowing of this mark, so it may go on only where a retry would simply go on. */
    private boolean takeOverLate(StoredRecord earlier) {
        Note note = Note.of(earlier);
        UndoState undo = note.progress().undo();
        if (schedule.isFinishers()
                || !arrival.window().letsGoOn(earlier)
                || !undo.pending().stream().allMatch(stepRecords()::deleteIfUndone)) {
            return false;
        }
        boolean hasRandomKeys = steps.undo().hasRandomKeys();
        UndoState undone = undo.withPending(List.of());
        continueFrom(note.with(note.progress().with(hasRandomKeys ? undone.withRandomKeys() : undone)));
        chronicle.continueFrom(earlier);
        if (!takeOver(earlier)) {
            return false;
        }
        readEarlierSteps();
        steps.dropThoseWithoutRecord();
        return true;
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
        return Refuse.because(verdict == Verdict.REPLAY ? Verdict.WAIT : verdict);
    }

    /**
     * Called after the call's record is settled. Without that record's fate, the mark stays as it is, and lapses.
     *
     * @return false if the store may not have taken the mark's last write
     */
    boolean end(@Nullable Settlement call, boolean recordIsCommitted) {
        close();
        if (call != null && call.fate() == Fate.DONE && !steps.isEmpty()) {
            return Objects.requireNonNullElseGet(lease, this::newLease).endWith(() -> closeSteps(recordIsCommitted), 0);
        }
        Lease held = lease;
        return held == null || held.settle(settlementAfter(call, recordIsCommitted));
    }

    private Settlement settlementAfter(@Nullable Settlement call, boolean recordIsCommitted) {
        if (call == null) {
            return new Settlement(Fate.IN_DOUBT, null, null);
        }
        if (call.fate() == Fate.FREED || (call.fate() == Fate.DONE && recordIsCommitted)) {
            return Settlement.FREED;
        }
        Note left = call.note() == null ? note() : chronicle.addTo(call.note().as(Note.Kind.MARK));
        return new Settlement(call.fate(), left.withPlan(null).toBytes(), schedule.addTo(left));
    }

    /** If the call's record has not become done after all, the steps stay, and the mark says that the call is in doubt. */
    private boolean closeSteps(boolean recordIsCommitted) {
        Claim call = arrival.claim();
        boolean done = recordIsCommitted
                || store().find(call.id())
                        .filter(record -> record.isDone() && record.owner().equals(call.owner()))
                        .isPresent();
        Note last = note().with(Standing.IN_DOUBT);
        if (!done) {
            return store().renew(terms().lapsed().withNote(last.toBytes()));
        }
        expires = true;
        stepRecords().expireWithCall(terms(), last, steps.finishedNow());
        return true;
    }

    private void locked(Runnable work) {
        lock.lock();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }

    StepRecords stepRecords() {
        return new StepRecords(store(), arrival.claim().id(), arrival.claim().fingerprint());
    }

    private Note note() {
        Standing standing = effects.isEmpty() ? Standing.UNFINISHED : Standing.IN_DOUBT;
        Note note = new Note(Note.Kind.MARK, standing, List.copyOf(effects), steps.progress(), salted);
        return chronicle.addTo(schedule.addTo(note));
    }

    private Claim terms() {
        Claim terms = schedule.addTo(arrival.claim().under(id()).withNote(note().toBytes()));
        return steps.isEmpty() ? terms : terms.withRetention(Claim.FOREVER);
    }

    private Lease newLease() {
        return new Lease(store(), route(), this::terms, upkeep, reporter);
    }
}

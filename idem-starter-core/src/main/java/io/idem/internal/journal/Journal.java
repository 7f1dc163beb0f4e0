package io.idem.internal.journal;

import io.idem.IdempotencyException;
import io.idem.IdempotencyException.InFlight;
import io.idem.internal.hold.Hold;
import io.idem.internal.hold.Settlement;
import io.idem.internal.hold.Upkeep;
import io.idem.internal.key.Identity;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.Arrival;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Progress;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.rules.StepsLeft;
import io.idem.internal.rules.UndoState;
import io.idem.internal.store.Refuse;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.lang.reflect.Type;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one run of a call knows and writes about the call's steps, its step keys, and its effects outside its transaction.
 * All of it is committed in the call's {@link Mark} before it happens, so that the next run finds it even after a crash.
 */
public final class Journal {

    /** The claim as the call has made it, with the call's own retention. */
    public final Claim claim;

    public final Schedule schedule;

    public final Chronicle chronicle;

    private final RerunWindow window;
    private final StepProgress steps;
    private final Mark mark;
    private final StepKeys keys;

    /** Both are set once the call's record is claimed. */
    private volatile @Nullable Hold hold;

    private volatile Instant claimedAt = Instant.EPOCH;

    /** @param pinned the store that decides, in the call's database */
    public Journal(
            Identity call,
            Arrival arrival,
            Schedule schedule,
            IdempotencyStore pinned,
            Upkeep upkeep,
            Reporter reporter) {
        this.schedule = schedule;
        this.claim = arrival.claim();
        this.window = arrival.window();
        this.steps = new StepProgress(claim.retention());
        this.chronicle = new Chronicle(schedule.isFinishers());
        this.mark = new Mark(pinned, arrival, steps, schedule, chronicle, upkeep, reporter);
        this.keys = new StepKeys(call, mark::store);
    }

    /** Where marks and steps are written. */
    public IdempotencyStore store() {
        return mark.store();
    }

    /** The name of that store's database. */
    public String route() {
        return mark.route();
    }

    public Bytes markId() {
        return mark.id();
    }

    /** The claim of the call or of one of its steps, without an expiry while the call is open and has steps. */
    public Claim withLifetime(Claim own) {
        return mark.keepsCallOpen() ? own.withRetention(Claim.FOREVER) : own;
    }

    /** The terms of the call's leased record. It has the finisher's plan and the history until a mark has those. */
    public Claim withPlan(Claim own, Note note) {
        return mark.exists() ? note.addTo(own) : schedule.addTo(withPlan(note).addTo(own));
    }

    /** The last note of the call's record. */
    public Note withPlan(Note note) {
        return mark.exists() ? note : chronicle.addTo(schedule.addTo(note));
    }

    public boolean hasMark() {
        return mark.exists();
    }

    /** Whether another run or an operator has taken this run's mark, and with it the care of the steps. */
    public boolean hasLostMark() {
        return mark.isLost();
    }

    // Before the method

    /** Takes in what an earlier run's record and mark say, in that order, and reads which of its steps have finished. */
    public void continueFrom(List<StoredRecord> earlier) {
        earlier.forEach(each -> mark.continueFrom(Note.of(each)));
        chronicle.continueFrom(earlier.get(earlier.size() - 1));
        schedule.takenOverAt(earlier.get(0).readAt());
        mark.readEarlierSteps();
    }

    /** This run has taken over a leased call in doubt. */
    public void noteRival() {
        steps.changeUndo(undo -> undo.withRival(true));
    }

    /** False if somebody else was quicker. */
    public boolean takeOverMark(StoredRecord earlier) {
        return mark.takeOver(earlier);
    }

    /** The call's record has been claimed at this time, by the store's clock. */
    public void claimed(Hold record, Instant at) {
        hold = record;
        claimedAt = at;
        chronicle.beginAt(at);
    }

    public void recoveredNothing() {
        steps.renewKeysOutside(window, claimedAt);
    }

    // While the method runs

    public void beforeEffect(String name) {
        mark.beforeEffect(name);
    }

    public boolean hasEarlierFinishedSteps() {
        return steps.hasFinishedSteps();
    }

    /** If the node dies after this effect, {@code recover} may find the call done, and would not know of a lost step. */
    public void beforeRecoverableEffect() {
        mark.beforeRecoverableEffect();
    }

    public String keyOf(String step) {
        return keys.keyOf(step);
    }

    /** Outside a step, the method may send the key anywhere, so the call must remember it. */
    public String handOutKey(String step) {
        String key = keys.keyOf(step);
        keys.follow(step);
        chronicle.keyIsSent(Label.readable(step), key);
        keepingRecord(() -> mark.beforeKey(step, claimedAt));
        return key;
    }

    /** Returns what to call if the request is refused, or null if no header has a key that was handed out. */
    public @Nullable Runnable useOfKeyIn(Collection<? extends Collection<String>> headers) {
        return keys.useIn(headers);
    }

    /** The mark names a step before the step is claimed, so that whoever finds the call finds the step. */
    public void beforeStep(String name, @Nullable String outerStep, boolean hasRandomKey, Type resultType) {
        chronicle.stepReturns(name, resultType);
        keepingRecord(() -> mark.beforeStep(name, outerStep, hasRandomKey));
    }

    /** Stores the step's key for an operator, before the key can leave. Throws a refusal if the step must not start. */
    public void stepIsClaimed(String name, @Nullable String randomKey) {
        if (randomKey != null) {
            keys.replace(name, randomKey);
        }
        // Read only now, because until the claim an operator could free the step, and so give it a new key.
        String key = randomKey != null ? randomKey : keys.readAgain(name);
        chronicle.keyIsSent(name, steps.undo().keyOfUndo(name).orElse(key));
        mark.requireHeld();
    }

    /** An earlier run has finished the step. */
    public void stepIsReplayed(String name, @Nullable String randomKey) {
        chronicle.stepIsSettled(name);
        if (randomKey != null) {
            keys.replace(name, randomKey);
        }
    }

    /** The step's record is settled. Its work has not run if {@code recover} has given the result. */
    public void stepEnded(String name, Fate fate, boolean hasRun) {
        if (fate == Fate.DONE) {
            steps.finish(name, hasRun);
            chronicle.stepIsSettled(name);
        } else if (fate == Fate.FREED) {
            steps.drop(name);
            chronicle.stepIsGone(name);
        }
    }

    /** The step has given the method its result, from this run or from an earlier one. */
    public void stepPassed(String name) {
        steps.pass(name);
    }

    /** A leased record must lose its expiry with the first step. After a crash, only it says that the call is in doubt. */
    private void keepingRecord(Runnable writeMark) {
        mark.whileOpen(() -> {
            boolean wasKept = mark.keepsCallOpen();
            writeMark.run();
            if (!wasKept && !Refuse.ifStoreFails(Objects.requireNonNull(hold)::writeTerms)) {
                throw new InFlight();
            }
        });
    }

    // Undoing

    /** Whether the step has finished or is in doubt. */
    public boolean stands(String step) {
        return steps.stands(step);
    }

    /** Reads anew which steps earlier runs have left that this run has not come to. */
    public void readStepsAhead() {
        mark.readSteps(steps.notReached());
        steps.dropThoseWithoutRecord();
    }

    public boolean hasStepsAhead() {
        return !steps.notReached().isEmpty();
    }

    /** Returns false if another run has taken the call. */
    public boolean decideToUndo(List<UndoState.Pending> pending) {
        return mark.decideToUndo(pending);
    }

    public List<UndoState.Pending> pendingUndos() {
        return steps.undo().pending();
    }

    /** Forgets the step if its undo is done, and returns whether it is. The mark's next write says so. */
    public boolean forgetIfUndone(UndoState.Pending pending) {
        boolean isGone = mark.stepRecords().deleteIfUndone(pending);
        if (isGone) {
            steps.forgetUndone(pending);
            chronicle.stepIsGone(pending.step());
        }
        return isGone;
    }

    // After the method

    /** The steps and step keys of earlier runs that this run must not succeed without, and has left out. */
    public List<String> lostSteps() {
        return steps.lostSteps();
    }

    public void beforeSuccess() {
        mark.beforeSuccess();
    }

    /** Throws the refusal that another run's mark has given. This run must then not commit, whatever it has caught. */
    public void requireNotOvertaken() {
        IdempotencyException refusal = mark.lost();
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Called before the call's fate is decided, so that no step or step key can come too late to count. */
    public void close() {
        mark.close();
    }

    /** Closes the journal at once if it has no mark and no steps, and so nothing to write. Returns whether it has done so. */
    public boolean closeIfUnused() {
        return mark.closeIfUnused();
    }

    /** After a failure, a step key that was only ever refused binds the call no longer. */
    public StepsLeft stepsLeft(boolean afterFailure) {
        if (afterFailure) {
            steps.dropKeysIf(keys::wasRefused);
        }
        return steps.left();
    }

    public Progress progress() {
        return steps.progress();
    }

    /** The method has given the answer that the call is done with. The steps that it has not passed stay listed. */
    public void methodHasAnswered() {
        var unused = steps.noteSkippedSteps();
    }

    /**
     * Called after the call's record is settled.
     *
     * @param record null if that record's fate is not known. The mark then stays as it is, and lapses
     * @return false if the store may not have taken the mark's last write
     */
    public boolean end(@Nullable Settlement record, boolean recordIsCommitted) {
        return mark.end(record, recordIsCommitted);
    }
}

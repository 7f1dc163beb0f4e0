package io.idem.internal.step;

import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.IdempotencyException.ResultNotKept;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.codec.Encryption;
import io.idem.internal.codec.Shapes;
import io.idem.internal.effect.Run;
import io.idem.internal.hold.Lease;
import io.idem.internal.hold.Settlement;
import io.idem.internal.journal.EarlierRuns;
import io.idem.internal.journal.Journal;
import io.idem.internal.journal.StepResult;
import io.idem.internal.key.Digest;
import io.idem.internal.key.Identity;
import io.idem.internal.rules.Arrival;
import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.rules.Declared;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Observation;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.rules.Standing;
import io.idem.internal.rules.StepEnd;
import io.idem.internal.rules.StepFailure;
import io.idem.internal.rules.UndoState;
import io.idem.internal.rules.Verdict;
import io.idem.internal.store.Refuse;
import io.idem.internal.work.Captured;
import io.idem.internal.work.Recovery;
import io.idem.internal.work.Results;
import io.idem.internal.work.WorkPhases;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/** One try at a step. Its phases are {@link #claim}, the {@link WorkPhases}, {@link #settle} and {@link #answer}. */
public final class StepRun extends Run implements StepHost, WorkPhases {

    private sealed interface State {

        record New() implements State {}

        /** Another run's record stands in the way. It is null if a transaction has it, or if it has just been taken. */
        record Refused(Verdict verdict, @Nullable StoredRecord record) implements State {}

        record Claimed() implements State {}

        /** The value is what the step's caller gets. */
        record Ended(Captured captured, @Nullable Object value) implements State {}
    }

    private final StepRunner runner;
    private final Step step;
    private final Claim claim;
    private final Arrival arrival;
    private final Lease lease;
    private final Results.Capture capture;
    private final EarlierRuns earlier = new EarlierRuns();

    /** Set on the try after a unique-index violation, which only asks {@code recover}. */
    private final @Nullable Throwable violation;

    private volatile State state = new State.New();
    private volatile boolean saidNotDone;

    /** Says whether the store has this try's result, and writes it again if it has not. */
    private volatile BooleanSupplier isStored = () -> false;

    StepRun(StepRunner runner, Step step, @Nullable Throwable violation) {
        super(
                step.identity(),
                new Encryption.Envelope(step.identity().id(), step.startedIn().encryptionKeys()),
                runner.calls(),
                runner.transactions());
        Journal journal = step.journal();
        Declared declared = step.options().declared();
        RerunWindow window =
                step.rerunWindow() == null ? runner.operations().rerunWindow() : new RerunWindow(step.rerunWindow());
        this.runner = runner;
        this.step = step;
        this.violation = violation;
        this.claim = identity.claim(runner.upkeep().lease(), journal.claim.retention());
        this.arrival = new Arrival(claim, declared.recovers(), declared.reruns(), window, null);
        this.lease = new Lease(
                journal.store(),
                journal.route(),
                () -> earlier.carriedOn().addTo(journal.withLifetime(claim)),
                runner.upkeep(),
                runner.reporter());
        this.capture = step.results().capture(this, result -> false);
        if (!step.undos().isEmpty()) {
            // Not computed from the call, because a provider would answer that key with the charge that was refunded.
            earlier.offerRandomKey(UUID.randomUUID().toString());
        }
    }

    String name() {
        return step.name();
    }

    /** Returns whether the record is now this try's. */
    public boolean claim() {
        if (!step.mayStart()) {
            StoredRecord done = journal()
                    .store()
                    .find(claim.id())
                    .filter(StoredRecord::isDone)
                    .orElse(null);
            return refuse(done == null ? Verdict.OUTCOME_UNKNOWN : Verdict.REPLAY, done);
        }
        ClaimResult result = lease.claim();
        Verdict verdict = arrival.verdictOn(result);
        StoredRecord found = result instanceof ClaimResult.Found met ? met.record() : null;
        if (found != null && verdict == Verdict.TAKE_OVER) {
            verdict = takeOver(found);
        }
        if (verdict != Verdict.RUN) {
            return refuse(verdict, found);
        }
        state = new State.Claimed();
        if (arrival.mayTakeOver()) {
            addLeaseFence(lease.fence(InFlight::new));
        }
        journal().chronicle.stepIsUnsettled(name(), !arrival.mayTakeOver());
        step.journal().stepIsClaimed(step.name(), earlier.carriedOn().randomKey());
        return true;
    }

    private boolean refuse(Verdict verdict, @Nullable StoredRecord found) {
        state = new State.Refused(verdict, found);
        if (found != null && found.isDone()) {
            isStored = () -> true;
            journal().stepIsReplayed(step.name(), StepResult.of(found).randomKey());
        }
        return false;
    }

    private Verdict takeOver(StoredRecord found) {
        earlier.aboutToReplaceStep(found);
        if (!lease.takeOver(found.owner())) {
            return Verdict.WAIT;
        }
        earlier.replaced(found, arrival.window());
        return Verdict.RUN;
    }

    @Override
    public @Nullable Recovery recoveryToAsk() {
        return earlier.leftDoubt() || violation != null ? step.options().recovery() : null;
    }

    @Override
    public void beforeWork() throws Throwable {
        if (recoveryToAsk() != null) {
            earlier.clear();
        }
        if (violation != null) {
            throw violation;
        }
        beginWork();
    }

    @Override
    public void returned(@Nullable Object result) {
        try {
            runner.hook().reached(step, StepHook.Moment.WORK_DONE);
        } catch (RuntimeException planned) {
            threw(planned);
            throw planned;
        }
        Ending ending = capture.judge(result);
        // This stands if the result cannot be taken down.
        state = new State.Ended(Captured.of(ending, null), null);
        Captured captured = capture.returned(result, ending, false).sealedIn(envelope);
        state = new State.Ended(captured, capture.handOver(result));
    }

    @Override
    public void threw(Throwable failure) {
        state = new State.Ended(Captured.failure(failure), null);
        milestones().failed(step.name(), failure);
        if (hasBegunWork()) {
            noteFailure(failure);
        }
    }

    private void noteFailure(Throwable failure) {
        StepFailure said = StepFailure.of(failure, step.notDoneFor());
        if (said == StepFailure.LOST_ANSWER) {
            effects.note(Observation.NO_ANSWER);
        } else if (said == StepFailure.NOT_DONE) {
            saidNotDone = true;
        }
        effects.failedWith(failure, step.options().inDoubtFor());
    }

    /** Returns what the step's caller is to get in place of this failure. */
    public Throwable failed(Throwable failure) {
        noteFailureForCaller(failure);
        return failure instanceof StoreException ? new StoreUnavailable(failure) : failure;
    }

    /** Writes the record's fate, at once or when the future that the work has returned completes. */
    public void settle() {
        State reached = state;
        if (reached instanceof State.New || reached instanceof State.Refused) {
            return;
        }
        Captured first = reached instanceof State.Ended ended ? ended.captured() : Captured.of(Ending.FAILURE, null);
        calls.runAroundInnermost(() -> {
            var unused = first.finalOutcome()
                    .exceptionally(this::afterBrokenCapture)
                    .thenAccept(last -> writeFate(first, last))
                    .whenComplete((result, failure) -> {
                        if (failure != null) {
                            runner.reporter().notSettled(claim, failure);
                        }
                    });
        });
    }

    /** A capture that breaks must not leave the lease renewed for ever, nor free the step. */
    private Captured afterBrokenCapture(Throwable failure) {
        runner.reporter().notSettled(claim, failure);
        effects.note(Observation.NO_ANSWER);
        return Captured.failure(failure);
    }

    private void writeFate(Captured first, Captured last) {
        Throwable failure = last.failure();
        if (failure != null && failure != first.failure()) {
            milestones().failed(step.name(), failure);
            noteFailure(failure);
        }
        Set<Observation> seen = observations(first.ending(), false);
        Fate fate = Fate.of(new StepEnd(earlier.isStillInDoubt(), workEndedAs(last.ending()), seen));
        if (fate != Fate.IN_DOUBT) {
            Settlement settlement = earlier.closing(fate, toStored(last.result()));
            AtomicBoolean stored = new AtomicBoolean(lease.settle(settlement));
            isStored = () -> stored.get() || (lease.settle(settlement) && stored.compareAndSet(false, true));
            step.journal().stepEnded(step.name(), fate, hasBegunWork());
            return;
        }
        Note note = earlier.noteOf(Standing.IN_DOUBT, List.of(), effects, earlier.firstTryOfStep());
        lease.settle(new Settlement(fate, null, note));
        if (step.isUndo()) {
            runner.reporter().undoLeftInDoubt(claim, arrival.reruns());
            return;
        }
        StepEnd ifNamed = new StepEnd(earlier.isStillInDoubt(), StepEnd.Work.FAILED_AND_NOT_DONE, seen);
        runner.reporter()
                .stepLeftInDoubt(
                        claim,
                        note.effects(),
                        journal().chronicle.providerKeyOf(name()),
                        arrival.mayTakeOver(),
                        Fate.of(ifNamed) == Fate.FREED ? failure : null);
    }

    private StepEnd.Work workEndedAs(Ending ending) {
        if (ending == Ending.SUCCESS) {
            return StepEnd.Work.SUCCEEDED;
        }
        if (!hasBegunWork()) {
            return StepEnd.Work.NOT_STARTED;
        }
        return saidNotDone ? StepEnd.Work.FAILED_AND_NOT_DONE : StepEnd.Work.FAILED;
    }

    /** The result of this try or of the first. Throws the refusal that the try has met. */
    public @Nullable Object answer() {
        if (!(state instanceof State.Refused refused)) {
            return ((State.Ended) state).value();
        }
        if (refused.verdict() != Verdict.REPLAY) {
            throw Refuse.because(refused.verdict());
        }
        StepResult stored = StepResult.of(Objects.requireNonNull(refused.record()));
        Object value = step.results().replay(envelope.open(stored.value()));
        if (stored.shape() != null && !stored.shape().equals(shapeOf(value))) {
            // A field that a deployment has added would be null or zero, and the undo could refund that amount.
            throw new ResultNotKept();
        }
        return value;
    }

    private @Nullable Bytes toStored(@Nullable Bytes result) {
        String randomKey = earlier.carriedOn().randomKey();
        if (randomKey == null || result == null) {
            return new StepResult(randomKey, null, result).toBytes();
        }
        try {
            // Of the value as it comes back, which lacks the fields that are not stored.
            return new StepResult(randomKey, shapeOf(step.results().replay(envelope.open(result))), result).toBytes();
        } catch (ResultNotKept unreadable) {
            return new StepResult(randomKey, null, result).toBytes();
        }
    }

    private static Bytes shapeOf(@Nullable Object value) {
        Digest digest = new Digest();
        Shapes.of(Collections.singletonList(value)).forEach(digest::add);
        return digest.shortened();
    }

    /** The step is about to give the method this result. Throws if the method was entered only to come this far. */
    public void passed(@Nullable Object result) {
        journal().stepPassed(step.name());
        if (!step.isUndo()) {
            passMilestone(result);
        }
        runner.hook().reached(step, StepHook.Moment.AFTER);
    }

    private void passMilestone(@Nullable Object result) {
        milestones().passed(new Milestones.Passed(step, result, () -> isStored.getAsBoolean()));
        UndoState.Pending last = CollectionUtils.lastElement(journal().pendingUndos());
        if (last != null && last.step().equals(step.name())) {
            throw new StoppedForUndo();
        }
    }

    /** The look-up that may still give a finished step its result, when the stored one cannot be read. */
    public @Nullable Recovery recoveryAfter(Throwable refusal) {
        return refusal instanceof ResultNotKept ? step.options().recovery() : null;
    }

    /** The refusal for a call that cannot get past this step. {@code result-not-kept} would say that the whole call is done. */
    public OutcomeUnknown blockCall() {
        journal().chronicle.stepIsUnsettled(name(), true);
        runner.reporter().stepBlocks(identity.label().operation(), identity.id().hex());
        return new OutcomeUnknown();
    }

    /** Whether the work has hit a unique index, so that {@code recover} may find it done. */
    public boolean hitUniqueIndex(Throwable failure) {
        return hasBegunWork() && arrival.recovers() && DatabaseFailures.isUniqueViolation(failure);
    }

    public StepRun toRecoverAfter(Throwable uniqueViolation) {
        return new StepRun(runner, step, uniqueViolation);
    }

    @Override
    protected boolean sharesEnclosingTransaction() {
        return false;
    }

    @Override
    public Journal journal() {
        return step.journal();
    }

    @Override
    public Milestones milestones() {
        return step.startedIn().milestones();
    }

    @Override
    public Identity callIdentity() {
        return step.startedIn().callIdentity();
    }

    @Override
    public List<SecretKey> encryptionKeys() {
        return envelope.keys();
    }

    /** This step's own record speaks for whatever its work does with the key. */
    @Override
    public String handOutStepKey(String name) {
        return journal().keyOf(name);
    }
}

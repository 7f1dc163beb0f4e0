package io.idem.internal.engine;

import io.idem.IdempotencyException;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.effect.Effect;
import io.idem.internal.effect.Frame;
import io.idem.internal.effect.Run;
import io.idem.internal.hold.Hold;
import io.idem.internal.hold.Locks;
import io.idem.internal.journal.EarlierRuns;
import io.idem.internal.journal.Journal;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.journal.Schedule;
import io.idem.internal.key.Identity;
import io.idem.internal.rules.Arrival;
import io.idem.internal.rules.CallEnd;
import io.idem.internal.rules.Declared;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Failures;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.FinishPlan;
import io.idem.internal.rules.MethodEnd;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Standing;
import io.idem.internal.rules.StepsLeft;
import io.idem.internal.rules.TransactionEnd;
import io.idem.internal.step.Milestones;
import io.idem.internal.step.StepHost;
import io.idem.internal.transaction.Fence;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.work.Captured;
import io.idem.internal.work.Options;
import io.idem.spi.Claim;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;

/** One attempt at a call, as the threads that work for it see it. The {@link Attempt} moves it on. */
final class CallRun extends Run implements StepHost {

    final Claim claim;
    final Arrival arrival;
    final Declared declared;

    /** The store that decides, pinned to this call's database. */
    final IdempotencyStore store;

    final EarlierRuns earlier = new EarlierRuns();

    final Undoing undoing;

    /** What the finisher has read of the call, if this is the finisher's run. */
    final @Nullable KnownCall seenByFinisher;

    /** This call as the call around it sees it, if there is one. */
    final Milestones.NestedCall asNested = new Milestones.NestedCall();

    private final Milestones milestones = new Milestones();
    private final Options options;
    private final Journal journal;

    private volatile Locks.@Nullable Held lock;
    private volatile @Nullable Hold hold;
    private volatile @Nullable Transaction transaction;
    private volatile boolean overruled;
    private volatile boolean lostStep;
    private volatile boolean completesAnUndo;
    private volatile boolean onlyStepsStand;
    private volatile @Nullable Throwable callersFailure;
    private volatile @Nullable IdempotencyException refusalInPlaceOfAnswer;

    CallRun(Engine engine, GuardedCall call, Claim claim) {
        super(
                call.identity(),
                engine.calls.harmlessly(() -> engine.encryption.of(claim.id())),
                engine.calls,
                engine.transactions);
        this.claim = claim;
        this.options = call.options();
        this.declared = options.declared();
        this.arrival = call.arrival(claim, engine.operations.rerunWindow());
        this.store = engine.stores.pinned();
        this.seenByFinisher = call.finishing() instanceof Finishing.Now now ? now.seen() : null;
        this.journal =
                new Journal(identity, arrival, scheduleFor(call.finishing()), store, engine.upkeep, engine.reporter);
        this.undoing = new Undoing(this, engine.reporter);
        Frame outer = calls.top();
        if (outer != null) {
            StepHost.at(outer).milestones().add(asNested);
            if (!outer.run().mayAct()) {
                forbidActing();
            }
        }
    }

    private Schedule scheduleFor(Finishing finishing) {
        if (finishing instanceof Finishing.Now now) {
            return Schedule.ofFinishersRun(now.plan(), now.nextPause());
        }
        // The finisher could not run the caller's half of the work.
        boolean standsAlone = enclosingTransaction == null && !calls.hasAny();
        return finishing instanceof Finishing.Later later && standsAlone
                ? Schedule.ofClientsRun(
                        new FinishPlan(envelope.seal(later.invocation()), later.after(), claim.retention(), null, true))
                : Schedule.none();
    }

    /** The claim as it is to be written now, in a commit of its own. */
    Claim terms() {
        Note note = earlier.carriedOn();
        return journal.withPlan(
                journal.withLifetime(claim), onlyStepsStand || completesAnUndo ? note.with(Standing.UNFINISHED) : note);
    }

    /** The same for a write in the method's transaction. A crash would erase that write, so it has nothing for the finisher. */
    Claim termsInTransaction() {
        return earlier.carriedOn().addTo(journal.withLifetime(claim));
    }

    /** Takes in what an earlier run has left, before the take-over. */
    void continueFrom(List<StoredRecord> records) {
        records.forEach(earlier::aboutToReplace);
        journal.continueFrom(records);
        if (!journal.pendingUndos().isEmpty()) {
            completesAnUndo = true;
            forbidActing();
        }
    }

    /** Whether an earlier run has decided to undo steps. This run enters the method only to meet those steps again. */
    boolean completesAnUndo() {
        return completesAnUndo;
    }

    /** Without this, a crash would leave a leased record in doubt. Returns false if the record has been lost. */
    boolean writeThatOnlyStepsStand() {
        onlyStepsStand = true;
        return Objects.requireNonNull(hold).writeTerms();
    }

    /** The method's caller is about to get this failure, which may be that of the commit. */
    void failsWith(Throwable failure) {
        callersFailure = failure;
    }

    /** The failure that the run has ended with, if any. */
    @Nullable
    Throwable failureOf(Captured outcome) {
        return outcome.failure() != null ? outcome.failure() : callersFailure;
    }

    /** Whether the failure is, or was caused by, that of a step in doubt. A method may also catch such a failure, and go on. */
    boolean comesFromStepInDoubt(@Nullable Throwable failure) {
        return failure != null
                && milestones.inOrder().stream()
                        .anyMatch(each -> each instanceof Milestones.Unfinished step
                                && step.failure() != null
                                && Failures.isCausedBy(failure, step.failure())
                                && journal.stands(step.step()));
    }

    void withholdAnswer() {
        refusalInPlaceOfAnswer = new StoreUnavailable(StoreException.notApplied(
                "The store has not taken the call's end, so the finisher may still retry it", null));
    }

    @Override
    public @Nullable IdempotencyException refusalInPlaceOfAnswer() {
        return refusalInPlaceOfAnswer;
    }

    @Override
    public Milestones milestones() {
        return milestones;
    }

    void locked(Locks.Held taken) {
        lock = taken;
    }

    /** @param at the store's time */
    void claimed(Hold record, Instant at) {
        hold = record;
        journal.claimed(record, at);
    }

    void runsIn(@Nullable Transaction open) {
        transaction = open;
    }

    @Override
    public @Nullable Transaction transaction() {
        return transaction;
    }

    @Override
    public boolean hasRecordInTransaction() {
        Hold record = hold;
        return record != null && record.isInTransaction();
    }

    /**
     * Whether this commit may roll the record back and still be reported as a success. That happens after an SQL error that
     * somebody has caught: any error on PostgreSQL, and a deadlock on MySQL. idem sees no errors of a caller, or of a
     * transaction that it does not watch. There it asks only for a call with a mark, which such a commit would delete.
     */
    boolean mayLoseRecordIn(Transaction committing) {
        Transaction own = transaction;
        if (own == null || own.root() != committing) {
            return false;
        }
        boolean seesAllErrors = enclosingTransaction == null && !committing.isOpaque();
        return effects.hasSeenAFailure() || (!seesAllErrors && journal.hasMark());
    }

    @Override
    protected @Nullable Fence lockOn(String resource) {
        Locks.Held taken = lock;
        return taken != null && taken.resource().equals(resource) ? taken.fence() : null;
    }

    @Override
    protected boolean sharesEnclosingTransaction() {
        return true;
    }

    @Override
    protected void beforeCommitByHand() {
        Hold record = hold;
        if (record != null) {
            record.beforeCommitByHand();
        }
    }

    @Override
    public void beforeEffect(Effect.Name name) {
        requireMayAct();
        if (recordCanVanish()) {
            journal.beforeEffect(name.text());
        } else if (mayRecoverPastStep()) {
            journal.beforeRecoverableEffect();
        }
    }

    @Override
    protected boolean needsMarks() {
        return recordCanVanish() || mayRecoverPastStep();
    }

    private boolean recordCanVanish() {
        Hold record = hold;
        return record != null && declared.needsMarks(journal.schedule.hasPlan()) && record.canVanish();
    }

    private boolean mayRecoverPastStep() {
        return declared.recovers() && !hasRecordInTransaction() && journal.hasEarlierFinishedSteps();
    }

    @Override
    protected @Nullable Runnable useOfStepKeyIn(Collection<? extends Collection<String>> headers) {
        return journal.useOfKeyIn(headers);
    }

    @Override
    public Journal journal() {
        return journal;
    }

    @Override
    public Identity callIdentity() {
        return identity;
    }

    @Override
    public List<SecretKey> encryptionKeys() {
        return envelope.keys();
    }

    /** {@code recover} asks for a key only to look it up. */
    @Override
    public String handOutStepKey(String name) {
        requireMayAct();
        return hasBegunWork() ? journal.handOutKey(name) : journal.keyOf(name);
    }

    /** Notes what the failure says. Returns the name of an effect that no watcher has seen, if the failure shows one. */
    Effect.@Nullable Name failedWith(Throwable failure) {
        return effects.failedWith(failure, options.inDoubtFor());
    }

    /** The end of the method's transaction is not the method's doing: its commit has failed, or it is the caller's. */
    void overrule() {
        overruled = true;
    }

    /** Called when the method has succeeded. Returns whether that success is void, since the run has taken another way. */
    boolean hasLostAStep() {
        if (hasBegunWork() && !journal.lostSteps().isEmpty()) {
            lostStep = true;
        }
        return lostStep;
    }

    /** Whether a call that has failed leaves nothing but steps, even if its transaction commits. */
    boolean leavesNothing(Captured failed) {
        Fate fate = Fate.of(endAs(failed, failed, TransactionEnd.COMMITTED, true));
        return fate == Fate.FREED || fate == Fate.UNFINISHED;
    }

    /**
     * All that the rules need to know.
     *
     * @param first how the method ended, which {@code last} may have changed since
     * @param committing whether to take it that the writes which wait for a commit will get one
     */
    CallEnd endAs(Captured first, Captured last, TransactionEnd transactionEnd, boolean committing) {
        StepsLeft steps = undoing.stepsLeft(journal.stepsLeft(last.isFailure()), failureOf(last));
        return new CallEnd(
                declared,
                earlier.isStillInDoubt(),
                methodEnd(first, last),
                transactionEnd,
                observations(first.ending(), committing),
                lostStep ? StepsLeft.LOST_STEP : steps);
    }

    private MethodEnd methodEnd(Captured first, Captured last) {
        if (!hasBegunWork()) {
            return new MethodEnd.NotCalled(last.ending());
        }
        boolean succeededAtFirst = first.ending() == Ending.SUCCESS;
        return last.failure() == null
                ? new MethodEnd.Returned(last.ending(), succeededAtFirst, overruled)
                : new MethodEnd.Threw(last.ending(), succeededAtFirst);
    }
}

package io.idem.internal.engine;

import io.idem.IdempotencyException;
import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.effect.Effect;
import io.idem.internal.effect.Run;
import io.idem.internal.hold.Hold;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Verdict;
import io.idem.internal.step.StoppedForUndo;
import io.idem.internal.store.Refuse;
import io.idem.internal.transaction.Fence;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.work.Captured;
import io.idem.internal.work.Recovery;
import io.idem.internal.work.Results;
import io.idem.internal.work.WorkPhases;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import io.idem.spi.TransactionalStore;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.CannotCreateTransactionException;

/**
 * One attempt at a call. Its phases are {@link #admit} outside the method's transaction, {@link #enter} and the
 * {@link WorkPhases} inside it, and {@link #settle} and {@link #answer} outside again. {@link #runOnThisThread} takes them
 * in one go, and the reactive driver takes them one at a time.
 */
public final class Attempt implements WorkPhases {

    private sealed interface State {

        record New() implements State {}

        /** It may go on to the method's transaction, where it will claim its record. */
        record Admitted() implements State {}

        /** It is a repeat, and its method does not run. */
        record Refused(Obstacle obstacle) implements State {}

        record Claimed(Hold hold) implements State {}

        /** The method, or {@code recover} in its place, has returned or thrown. What is left is to settle the record. */
        record Ended(Hold hold, Captured captured) implements State {}
    }

    private final Engine engine;
    private final GuardedCall call;
    private final CallRun run;
    private final Admission admission;
    private final Results.Capture capture;

    /** Set on the try after a unique-index violation, which only asks {@code recover}. */
    private final @Nullable Throwable violation;

    private volatile State state = new State.New();

    /** What the method's caller gets. */
    private @Nullable Object value;

    /** Completes when the undos that the method's caller waits for have ended. */
    private volatile CompletableFuture<Void> undone = CompletableFuture.completedFuture(null);

    /** Whether this attempt has put its id into {@link Engine#uncommitted}. */
    private boolean announced;

    /** On a broken connection the rollback fails too, and Spring throws that failure in place of the store's. */
    private @Nullable StoreException storeFailure;

    Attempt(Engine engine, GuardedCall call, Claim claim, @Nullable Throwable violation) {
        this.engine = engine;
        this.call = call;
        this.violation = violation;
        this.run = new CallRun(engine, call, claim);
        this.capture = call.results().capture(run, call::reportsFailure);
        this.admission = new Admission(engine, call, run);
    }

    public GuardedCall call() {
        return call;
    }

    public Run run() {
        return run;
    }

    public Results.Capture capture() {
        return capture;
    }

    /** Returns what {@link #failed} has returned, or null if the attempt has not failed. */
    @Nullable
    Throwable runOnThisThread() {
        Throwable failure = null;
        engine.calls.enter(run);
        try {
            if (admit()) {
                // A repeat returns null and throws nothing, which would mark a caller's transaction rollback-only.
                handOver(call.advice().proceedTo(method -> enter() ? runAround(method) : null));
            }
        } catch (Throwable thrown) {
            failure = failed(thrown);
        } finally {
            try {
                settle();
            } finally {
                engine.calls.exit();
            }
        }
        undone.join();
        return failure;
    }

    /** Completes when the undos that the method's caller waits for have ended, and the record is settled after them. */
    public CompletableFuture<?> undone() {
        return undone;
    }

    /** What the method's caller is to be thrown, given what {@link #failed} has returned. Null if {@link #answer} decides. */
    @Nullable
    Throwable thrownAfter(@Nullable Throwable failure) {
        IdempotencyException refusal = run.refusalInPlaceOfAnswer();
        if (run.completesAnUndo() && hold() != null) {
            // Whatever the method has thrown, it has not been asked to answer this request.
            return null;
        }
        if (refusal != null && failure != null) {
            refusal.addSuppressed(failure);
        }
        return refusal != null ? refusal : failure;
    }

    /** Whether the attempt has completed an earlier run's undo, so that a client's retry can now run anew. */
    boolean hasClearedTheWay() {
        return run.completesAnUndo() && run.undoing.isComplete() && run.seenByFinisher == null;
    }

    /** Returns whether to go on to the method's transaction. */
    public boolean admit() {
        state = stateAfter(admission.beforeTransaction());
        return !(state instanceof State.Refused);
    }

    /** Whether neither {@link #enter} nor {@link #beforeWork} has a store to ask. */
    public boolean entersWithoutStore() {
        return state instanceof State.Claimed && !run.completesAnUndo();
    }

    /** Whether {@link #returned} has no store to ask. A leased record is written later, and only steps need writes before that. */
    public boolean returnsWithoutStore() {
        return !run.hasRecordInTransaction() && !run.journal().hasMark();
    }

    /**
     * Whether the record has committed with the method's result, and {@link #settle} has no store to ask and no event to
     * publish. If so, no step can begin from now on.
     */
    public boolean endsWithoutStore() {
        return state instanceof State.Ended ended
                && ended.hold().isCommittedWith(ended.captured())
                && run.seenByFinisher == null
                && admission.hasNothingToLeave()
                && run.journal().closeIfUnused();
    }

    /** Called inside the method's transaction. Returns false for a repeat. */
    public boolean enter() {
        if (hold() == null) {
            state = stateAfter(notingStoreFailure(admission::insideTransaction));
        }
        Hold hold = hold();
        if (hold == null) {
            leaveTransactionIdle();
            return false;
        }
        if (hold.isInTransaction()) {
            run.runsIn(admission.transactionOnStore());
            run.fences().add(new BeforeCommit());
            announced = engine.uncommitted.add(admission.qualifiedId);
        } else {
            run.runsIn(engine.transactions.current());
        }
        return true;
    }

    private static State stateAfter(Admission.Result result) {
        if (result instanceof Admission.Result.Claimed claimed) {
            return new State.Claimed(claimed.hold());
        }
        return result instanceof Admission.Result.Refused refused
                ? new State.Refused(refused.obstacle())
                : new State.Admitted();
    }

    /** The transaction was begun for a repeat, and holds no work. So no call around this one counts its end. */
    private void leaveTransactionIdle() {
        Transaction own = engine.transactions.current();
        if (own != null && call.hasTransactionAdvice() && own.isInnermostAdvised() && own != run.enclosingTransaction) {
            own.idle = true;
        }
    }

    @Override
    public @Nullable Recovery recoveryToAsk() {
        return (run.earlier.leftDoubt() && run.mayAct()) || violation != null
                ? call.options().recovery()
                : null;
    }

    @Override
    public void beforeWork() throws Throwable {
        if (recoveryToAsk() != null) {
            run.earlier.clear();
            run.journal().recoveredNothing();
        }
        if (violation != null) {
            throw violation;
        }
        if (run.completesAnUndo()) {
            run.undoing.beforeMeetingSteps();
        } else if (!run.mayAct() && !run.hasRecordInTransaction()) {
            // A call around this one is being undone, and its rollback would not take this call's work back.
            throw new OutcomeUnknown();
        }
        run.beginWork();
        Transaction transaction = run.transaction();
        if (transaction != null && transaction.isOpaque()) {
            transaction.assumeWrite();
        }
    }

    @Override
    public void returned(@Nullable Object result) {
        if (run.completesAnUndo()) {
            StoppedForUndo stopped = new StoppedForUndo();
            threw(stopped);
            throw stopped;
        }
        withdrawAnnouncement();
        Hold hold = Objects.requireNonNull(hold());
        var unused = notingStoreFailure(() -> takeDownResult(hold, result));
    }

    private Captured takeDownResult(Hold hold, @Nullable Object result) {
        Transaction transaction = run.transaction();
        boolean commits = transaction != null && !transaction.isRollbackOnly();
        Ending ending = capture.judge(result);
        // This stands if the check of the steps, or the flush, fails.
        end(hold, Captured.of(ending, null));
        if (ending == Ending.SUCCESS && (transaction == null || commits)) {
            checkSteps(transaction);
        }
        if (transaction == null || !commits) {
            return end(hold, capture.returned(result, ending, false).sealedIn(run.envelope));
        }
        if (ending == Ending.SUCCESS) {
            transaction.flush();
        }
        Captured captured = end(
                hold, capture.returned(result, ending, hold.isInTransaction()).sealedIn(run.envelope));
        // Whatever the method's rollback rules say, its rows must not commit without the record.
        boolean mayCommit = false;
        try {
            mayCommit = !run.declared.mustRollBack(captured.ending())
                    && !run.undoing.isAskedFor(captured.failure())
                    && (captured.isFailure() || record(hold, captured));
        } finally {
            if (!mayCommit) {
                transaction.markRollbackOnly(call.hasTransactionAdvice());
            }
        }
        return captured;
    }

    /**
     * A call with a mark sends its record ahead of the commit. If the connection has died, that call then knows that it
     * has rolled back, and its retry need not wait for the mark to lapse.
     */
    private boolean record(Hold hold, Captured returned) {
        return (!run.journal().hasMark() && hold.recordWithCommit(returned, refused -> storeFailure = refused))
                || hold.recordReturn(returned);
    }

    /** An earlier run may have refunded in a step that this run has not come by. Its success must then not stand. */
    private void checkSteps(@Nullable Transaction transaction) {
        if (run.hasLostAStep()) {
            if (transaction != null) {
                transaction.markRollbackOnly(call.hasTransactionAdvice());
            }
            throw new OutcomeUnknown();
        }
        if (run.hasBegunWork()) {
            run.milestones().storeResults();
            run.journal().beforeSuccess();
        }
    }

    @Override
    public void threw(Throwable failure) {
        try {
            Hold hold = Objects.requireNonNull(hold());
            if (run.hasBegunWork() && !run.completesAnUndo()) {
                end(hold, capture.threw(failure).sealedIn(run.envelope));
                markUnseenEffectOf(failure);
            } else {
                end(hold, Captured.failure(failure));
            }
            Transaction transaction = run.transaction();
            if (transaction != null && run.undoing.isAskedFor(failure)) {
                transaction.markRollbackOnly(call.hasTransactionAdvice());
            }
        } finally {
            withdrawAnnouncement();
        }
    }

    /** Nothing could mark such an effect before it happened, but the rollback has not yet let a repeat in. */
    private void markUnseenEffectOf(Throwable failure) {
        Effect.Name unseen = run.failedWith(failure);
        try {
            if (unseen != null) {
                run.beforeEffect(unseen);
            }
        } catch (IdempotencyException notMarked) {
            failure.addSuppressed(notMarked);
        }
    }

    private Captured end(Hold hold, Captured captured) {
        state = new State.Ended(hold, captured);
        return captured;
    }

    private void withdrawAnnouncement() {
        if (announced) {
            engine.uncommitted.remove(admission.qualifiedId);
        }
    }

    /** Only at the commit is it known that a failed call's transaction commits, and what has been written in it. */
    private final class BeforeCommit implements Fence {

        @Override
        public void check(Transaction committing) {
            run.journal().requireNotOvertaken();
            Hold hold = Objects.requireNonNull(hold());
            try {
                if (committing == run.transaction() && committing != run.enclosingTransaction) {
                    recordFailure();
                    hold.beforeCommit();
                }
                if (run.mayLoseRecordIn(committing)) {
                    hold.requireAbleToCommit();
                }
            } catch (StoreException e) {
                throw new StoreUnavailable(e);
            }
        }

        /** After a success, the hold has been given the record already, so the check has nothing to write. */
        @Override
        public boolean asksStore(Transaction committing) {
            return !(state instanceof State.Ended ended)
                    || ended.captured().isFailure()
                    || run.mayLoseRecordIn(committing);
        }
    }

    private void recordFailure() {
        if (state instanceof State.Ended ended && ended.captured().isFailure()) {
            ended.hold().recordFailure(ended.captured(), () -> run.leavesNothing(ended.captured()));
        }
    }

    /** Takes what the method's advice has returned. */
    public void handOver(@Nullable Object result) {
        value = capture.handOver(result);
    }

    /** Takes what the method's advice has thrown. Returns what the method's caller is to get. */
    public Throwable failed(Throwable failure) {
        run.noteFailureForCaller(failure);
        boolean isMethodsOwn =
                state instanceof State.Ended ended && ended.captured().failure() == failure;
        if (run.hasBegunWork() && !isMethodsOwn) {
            run.overrule();
            run.failedWith(failure);
        }
        Throwable forCaller = asCallerGetsIt(failure);
        run.failsWith(forCaller);
        return forCaller;
    }

    private Throwable asCallerGetsIt(Throwable failure) {
        if (storeFailure != null) {
            return new StoreUnavailable(storeFailure);
        }
        // A reactive transaction that was marked for an undo fails in its commit, and Spring throws that failure.
        Throwable own = state instanceof State.Ended ended ? ended.captured().failure() : null;
        if (own != null && run.undoing.isAskedFor(own)) {
            return own;
        }
        boolean noDatabase = failure instanceof CannotCreateTransactionException
                && !ran()
                && engine.stores.truth() instanceof TransactionalStore;
        return failure instanceof StoreException || noDatabase ? new StoreUnavailable(failure) : failure;
    }

    /** Settles the record, at once or when its transaction and its answer allow. */
    public void settle() {
        try {
            leaveEnclosingTransaction();
        } finally {
            engine.calls.runAroundInnermost(() -> {
                Obstacle obstacle = obstacle();
                admission.leaveAfter(startSettling(), obstacle == null ? null : obstacle.record());
            });
        }
    }

    private CompletableFuture<?> startSettling() {
        Hold hold = hold();
        if (hold == null) {
            Obstacle obstacle = obstacle();
            if (obstacle == null || obstacle.verdict() == Verdict.KEY_REUSED) {
                run.asNested.leavesNoRecord();
            }
            // The attempt may have taken an earlier run's mark over before it was refused.
            return CompletableFuture.runAsync(() -> run.journal().end(null, false), Runnable::run);
        }
        Captured first = state instanceof State.Ended ended ? ended.captured() : Captured.of(Ending.FAILURE, null);
        undone = new CompletableFuture<>();
        return new Settling(run, hold, first, admission, engine.reporter).start(undone);
    }

    /** A caller's transaction goes on, so what its commit would show cannot be waited for. */
    private void leaveEnclosingTransaction() {
        Transaction transaction = run.transaction();
        if (transaction == null || transaction.outcome.isDone()) {
            return;
        }
        run.overrule();
        Transaction open = transaction.openOne();
        if (state instanceof State.Ended ended && ended.captured().isFailure() && !open.isRollbackOnly()) {
            if (run.hasBegunWork() && open.defersWrites()) {
                open.assumeWrite();
            }
            try {
                recordFailure();
            } catch (StoreException e) {
                // The caller must get the method's own failure. If its transaction commits, the record is in doubt.
                engine.reporter.notSettled(run.claim, new StoreUnavailable(e));
            }
        }
    }

    /** The value of this run or of the first. Throws the refusal that the attempt has met. */
    public Engine.Answer answer() {
        Obstacle obstacle = obstacle();
        if (obstacle == null && run.completesAnUndo()) {
            // In a caller's transaction the undo has not begun yet, and the next retry will find it done.
            throw run.undoing.hasFailed() ? new OutcomeUnknown() : new InFlight();
        }
        if (obstacle == null) {
            return new Engine.Answer(value, false);
        }
        try {
            return new Engine.Answer(replay(obstacle), true);
        } catch (IdempotencyException refusal) {
            if (refusal.retryAfter().isEmpty()) {
                refusal.addSuppressed(new RefusingRecord(run.store, run.claim.id()));
            }
            throw refusal;
        }
    }

    private @Nullable Object replay(Obstacle obstacle) {
        if (obstacle.verdict() != Verdict.REPLAY) {
            throw Refuse.because(obstacle.verdict());
        }
        StoredRecord first = obstacle.record();
        return call.results().replay(first == null ? null : run.envelope.open(first.result()));
    }

    /** The fingerprint of the other request that has this key, if that is what has stopped the attempt. */
    @Nullable
    Bytes fingerprintMet() {
        Obstacle obstacle = obstacle();
        return obstacle == null ? null : obstacle.otherFingerprint();
    }

    /** The finisher's next attempt may take over what this attempt has left, and still nobody else's record. */
    Finishing.Now continuing(Finishing.Now retry) {
        KnownCall left = KnownCall.read(run.store, run.claim.id());
        return left != null && left.both().allMatch(record -> record.owner().equals(run.claim.owner()))
                ? new Finishing.Now(left, retry.plan(), retry.nextPause())
                : retry;
    }

    /** Whether the application's code was called. */
    boolean ran() {
        return run.hasBegunWork() || run.earlier.leftDoubt() || violation != null;
    }

    public boolean isWorthRepeating() {
        Obstacle obstacle = obstacle();
        return obstacle != null && obstacle.verdict() == Verdict.WAIT && !admission.holdsUpOwnerOf(obstacle);
    }

    /** Whether the run has hit a unique index and its transaction is over, so that {@code recover} can be asked. */
    boolean hitUniqueIndex(Throwable failure) {
        Transaction transaction = run.transaction();
        boolean threw = state instanceof State.Ended ended && ended.captured().failure() != null;
        return run.hasBegunWork()
                && run.declared.recovers()
                && (transaction == null || (transaction.outcome.isDone() && (threw || transaction.hasRolledBack())))
                && DatabaseFailures.isUniqueViolation(failure);
    }

    private @Nullable Hold hold() {
        State now = state;
        if (now instanceof State.Claimed claimed) {
            return claimed.hold();
        }
        return now instanceof State.Ended ended ? ended.hold() : null;
    }

    private @Nullable Obstacle obstacle() {
        return state instanceof State.Refused refused ? refused.obstacle() : null;
    }

    private <T> T notingStoreFailure(Supplier<T> work) {
        try {
            return work.get();
        } catch (StoreException e) {
            storeFailure = e;
            throw e;
        }
    }
}

package io.idem.internal.engine;

import io.idem.internal.hold.Hold;
import io.idem.internal.hold.Settlement;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.CallEnd;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Observation;
import io.idem.internal.rules.Standing;
import io.idem.internal.rules.TransactionEnd;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.work.Captured;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The end of an attempt that has claimed its record. It writes the record's fate once the method's final outcome and its
 * transaction's are both known, which may be later and on another thread.
 *
 * @param first how the method ended when it returned or threw
 */
record Settling(CallRun run, Hold hold, Captured first, Admission admission, Reporter reporter) {

    /**
     * Undoes steps if the method's failure asks for that, and then settles the record. Completes when the fate has been written.
     *
     * @param callerMayGoOn is completed when the method's caller has nothing more to wait for
     */
    CompletableFuture<?> start(CompletableFuture<Void> callerMayGoOn) {
        Transaction transaction = run.transaction();
        if (!run.undoing.isAskedFor(run.failureOf(first))) {
            callerMayGoOn.complete(null);
            return settle();
        }
        if (transaction == null || transaction.root().outcome.isDone()) {
            return settleAfter(run.undoing.afterNestedCalls().thenCompose(none -> undo()), callerMayGoOn);
        }
        callerMayGoOn.complete(null);
        CompletableFuture<Void> undone = new CompletableFuture<>();
        run.asNested.undoesAfter(transaction.root().outcome, undone);
        return settleAfter(undoAfter(transaction.root()), undone);
    }

    /** The record must be settled whatever becomes of the undo, or its lease would be renewed for ever. */
    private CompletableFuture<?> settleAfter(CompletableFuture<?> undo, CompletableFuture<Void> whenBegun) {
        return undo.handle((none, failure) -> failure).thenCompose(failure -> {
            try {
                if (failure != null) {
                    reporter.undoFailed(run.claim, failure);
                }
                return settle();
            } finally {
                whenBegun.complete(null);
            }
        });
    }

    /** Undoes the steps that the method's failure asks for. Its transaction has ended, if it had one. */
    private CompletableFuture<?> undo() {
        Transaction transaction = run.transaction();
        Throwable failure = Objects.requireNonNull(run.failureOf(first));
        TransactionEnd end = transaction == null ? TransactionEnd.NONE : endOf(transaction);
        return run.undoing.start(failure, run.endAs(first, Captured.failure(failure), end, false));
    }

    /** The same in a caller's transaction, whose locks and unknown end an undo must not act under. */
    private CompletableFuture<?> undoAfter(Transaction callers) {
        callers.remember(StoredRecord.running(run.claim, Instant.EPOCH, Instant.EPOCH));
        return callers.ended.thenCompose(none -> run.undoing.afterNestedCalls()).thenCompose(none -> {
            AtomicReference<CompletableFuture<?>> undone = new AtomicReference<>();
            callers.runAfterEnd(() -> undone.set(undo()));
            return undone.get();
        });
    }

    private CompletableFuture<?> settle() {
        CompletableFuture<Captured> finalOutcome = first.finalOutcome().exceptionally(this::afterBrokenCapture);
        Transaction transaction = run.transaction();
        boolean goesOn = transaction != null && !transaction.outcome.isDone();
        // Where the caller's transaction can change nothing, a retry inside it need not wait for its end.
        if (transaction == null || (goesOn && first.isFailure() && hold.canSettleNow() && run.leavesNothing(first))) {
            return finalOutcome.thenAccept(last -> writeFate(last, TransactionEnd.NONE));
        }
        if (goesOn) {
            Transaction open = transaction.openOne();
            open.fences.addAll(run.fences());
            hold.awaitEndOf(open, finalOutcome);
        }
        return finalOutcome.thenAcceptBoth(transaction.outcome, (last, told) -> writeFate(last, endOf(transaction)));
    }

    /** A capture that breaks must not leave the lease renewed for ever, nor free the key. */
    private Captured afterBrokenCapture(Throwable failure) {
        reporter.notSettled(run.claim, failure);
        run.effects.note(Observation.NO_ANSWER);
        return Captured.failure(failure);
    }

    private TransactionEnd endOf(Transaction transaction) {
        return switch (transaction.outcome()) {
            case COMMITTED -> TransactionEnd.COMMITTED;
            case ROLLED_BACK -> TransactionEnd.ROLLED_BACK;
            case UNKNOWN ->
                hold.isInTransaction() ? TransactionEnd.COMMIT_LOST_WITH_RECORD : TransactionEnd.COMMIT_LOST;
        };
    }

    private void writeFate(Captured last, TransactionEnd transaction) {
        run.journal().close();
        noteLateOutcome(last);
        CallEnd end = run.endAs(first, last, transaction, false);
        Fate fate = Fate.of(end);
        Standing standing = fate.standing(end.steps());
        Rescheduling finisher = Rescheduling.after(run, last, fate, standing);
        Throwable failure = run.failureOf(last);
        // A run that only completes an undo is stopped on purpose, which is no failure of the call.
        if ((failure != null || last.isFailure()) && !run.completesAnUndo()) {
            run.journal().chronicle.failedWith(failure, last.status());
        }
        Note note = standing == null ? null : noteOf(standing);
        Settlement settlement =
                note == null ? run.earlier.closing(fate, last.result()) : new Settlement(fate, last.result(), note);

        // A rollback has erased this run's claim. If the run has lost its mark too, the steps are another run's care.
        boolean isOvertaken = fate == Fate.UNFINISHED
                && hold.isInTransaction()
                && run.journal().hasLostMark();
        boolean recordIsStored = !isOvertaken && write(settlement);
        boolean done = recordIsStored && fate == Fate.DONE;
        boolean markIsStored = endJournal(settlement, done, transaction);
        if (fate == Fate.UNFINISHED && recordIsStored && run.journal().hasLostMark()) {
            // The other run may have undone the steps, and the record would then list a call that has left nothing.
            hold.withdrawRecord();
        }

        // While a call is open, the finisher goes by its mark if it has one.
        boolean markDecides = note != null && run.journal().hasMark();
        finisher.withholdAnswerUnless(markDecides ? markIsStored : done || (recordIsStored && markIsStored));
        if (fate == Fate.DONE && last.fullerResult() != null) {
            var unused = last.fullerResult().thenAccept(fuller -> write(new Settlement(fate, fuller, null)));
        } else if (note != null) {
            report(note);
        }
        finisher.report(reporter, done, note != null);
    }

    /** Returns whether the store has taken the mark's last write. */
    private boolean endJournal(Settlement record, boolean done, TransactionEnd transaction) {
        Fate fate = record.fate();
        if (fate == Fate.DONE && run.hasBegunWork()) {
            run.journal().methodHasAnswered();
        } else if (fate == Fate.FREED) {
            run.asNested.leavesNoRecord();
        }
        // After a commit that got no answer, the mark must speak for a record that may not be there.
        boolean recordMayBeGone = fate == Fate.DONE && transaction == TransactionEnd.COMMIT_LOST_WITH_RECORD;
        return run.journal().end(recordMayBeGone ? null : record, done && transaction != TransactionEnd.ROLLED_BACK);
    }

    /** A future's failure or success has come after the checks that a plain method's gets. */
    private void noteLateOutcome(Captured last) {
        if (last.failure() != null && last.failure() != first.failure()) {
            run.failedWith(last.failure());
        }
        if (first.ending() == Ending.PENDING && last.ending() == Ending.SUCCESS) {
            var unused = run.hasLostAStep();
        }
    }

    /** Returns whether the store is known to have taken it. */
    private boolean write(Settlement settlement) {
        boolean stored = hold.settle(settlement);
        if (stored && settlement.fate() == Fate.DONE) {
            admission.copyToRedis(settlement.result());
        }
        return stored;
    }

    private Note noteOf(Standing standing) {
        List<String> lost = standing != Standing.NEEDS_OPERATOR || run.undoing.hasMissedAStep()
                ? List.of()
                : run.journal().lostSteps().stream()
                        .map(step -> "step '" + Label.readable(step) + "' that a later run has not passed")
                        .toList();
        return run.journal()
                .withPlan(run.earlier.noteOf(
                        standing, lost, run.effects, run.journal().progress()));
    }

    private void report(Note note) {
        if (run.undoing.hasMissedAStep()) {
            reporter.undoMissedAStep(run.claim);
            return;
        }
        Map<String, String> keys = run.journal().chronicle.with(note.progress()).providerKeys();
        switch (note.standing()) {
            case UNFINISHED ->
                reporter.leftUnfinished(
                        run.claim, note.progress(), keys, run.journal().schedule.isDue());
            case NEEDS_OPERATOR -> reporter.lostSteps(run.claim, run.journal().lostSteps());
            default -> reporter.leftInDoubt(run.claim, note.effects(), keys, run.effects.settingsToCallThemHarmless());
        }
    }
}

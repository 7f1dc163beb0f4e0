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
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The end of an attempt that has claimed its record. It writes the record's fate once the method's final outcome and its
 * transaction's are both known, which may be later and on another thread.
 *
 * @param first how the method ended when it returned or threw
 */
record Settling(CallRun run, Hold hold, Captured first, Admission admission, Reporter reporter) {

    /** Completes when the fate has been written. */
    CompletableFuture<?> start() {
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
        Note note = standing == null ? null : noteOf(standing);
        Settlement settlement =
                note == null ? run.earlier.closing(fate, last.result()) : new Settlement(fate, last.result(), note);
        boolean done = write(settlement);

        if (fate == Fate.DONE && run.hasBegunWork()) {
            run.journal().methodHasAnswered();
        }
        // After a commit that got no answer, the mark must speak for a record that may not be there.
        boolean recordMayBeGone = fate == Fate.DONE && transaction == TransactionEnd.COMMIT_LOST_WITH_RECORD;
        run.journal().end(recordMayBeGone ? null : settlement, done && transaction != TransactionEnd.ROLLED_BACK);

        if (fate == Fate.DONE && last.fullerResult() != null) {
            var unused = last.fullerResult().thenAccept(fuller -> write(new Settlement(fate, fuller, null)));
        } else if (note != null) {
            report(note);
        }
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

    /** Returns whether the record is known to be done. */
    private boolean write(Settlement settlement) {
        boolean done = hold.settle(settlement);
        if (done) {
            admission.copyToRedis(settlement.result());
        }
        return done;
    }

    private Note noteOf(Standing standing) {
        List<String> lost = standing != Standing.NEEDS_OPERATOR
                ? List.of()
                : run.journal().lostSteps().stream()
                        .map(step -> "step '" + Label.readable(step) + "' that a later run has not passed")
                        .toList();
        return run.earlier.noteOf(standing, lost, run.effects, run.journal().progress());
    }

    private void report(Note note) {
        switch (note.standing()) {
            case UNFINISHED -> reporter.leftUnfinished(run.claim, note.progress());
            case NEEDS_OPERATOR -> reporter.lostSteps(run.claim, run.journal().lostSteps());
            default -> reporter.leftInDoubt(run.claim, note.effects(), run.effects.settingsToCallThemHarmless());
        }
    }
}

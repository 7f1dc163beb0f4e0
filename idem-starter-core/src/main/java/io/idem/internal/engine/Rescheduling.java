package io.idem.internal.engine;

import io.idem.internal.journal.Schedule;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.FinishersNext;
import io.idem.internal.rules.Setback;
import io.idem.internal.rules.Standing;
import io.idem.internal.work.Captured;
import org.jspecify.annotations.Nullable;

/**
 * What the end of a run means for the finisher. It is decided before the run's last writes, which carry it.
 *
 * @param next null if the call has no {@code finishAfter}
 */
record Rescheduling(CallRun run, @Nullable FinishersNext next) {

    static Rescheduling after(CallRun run, Captured last, Fate fate, @Nullable Standing standing) {
        Schedule schedule = run.journal().schedule;
        if (!schedule.hasPlan()) {
            return new Rescheduling(run, null);
        }
        boolean succeeded = fate == Fate.DONE && last.ending() == Ending.SUCCESS && last.status() < 400;
        FinishersNext next = FinishersNext.after(
                standing, run.undoing.progress(), succeeded ? null : setbackOf(run, last), !schedule.isFinishers());
        if (next == FinishersNext.STOPS || next == FinishersNext.CLIENT_IS_TOLD_NO) {
            schedule.cancel();
        }
        if (next == FinishersNext.CLIENT_IS_TOLD_NO) {
            schedule.forbidBooking();
        }
        return new Rescheduling(run, next);
    }

    private static Setback setbackOf(CallRun run, Captured last) {
        Throwable failure = run.failureOf(last);
        // A success whose commit has failed is no answer, and its status is not the one that the client gets.
        boolean isVoid = failure != null && last.failure() == null;
        // By naming an exception in undoFor, the application has said that it is a no.
        Setback.Cause cause = run.undoing.isAskedFor(failure)
                ? Setback.Cause.OTHER
                : Setback.Cause.of(failure, run.hasBegunWork(), run.comesFromStepInDoubt(failure));
        return new Setback(
                cause, isVoid ? 0 : last.status(), !isVoid && last.ending().isAnswer());
    }

    /** Called with whether the store has taken the write that the finisher goes by. */
    void withholdAnswerUnless(boolean isStored) {
        if (next != null && !next.letsAnswerGo(isStored)) {
            run.withholdAnswer();
        }
    }

    /** Reports a call that the finisher has completed, or that it will not come back to. */
    void report(Reporter reporter, boolean isDone, boolean isOpen) {
        if (isOpen && next == FinishersNext.CLIENT_IS_TOLD_NO && run.journal().hasMark()) {
            reporter.toldNoWithStepsStanding(run.claim);
        }
        if (!run.journal().schedule.isFinishers()) {
            return;
        }
        if (isDone) {
            reporter.finished(run.claim);
        } else if (isOpen && next == FinishersNext.STOPS && !run.undoing.isComplete()) {
            reporter.gaveUp(run.claim, "its retry has failed in a way that another retry would not change");
        }
    }
}

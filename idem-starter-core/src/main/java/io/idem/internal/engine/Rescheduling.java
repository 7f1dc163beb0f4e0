package io.idem.internal.engine;

import io.idem.internal.journal.Schedule;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Setback;
import io.idem.internal.rules.Standing;
import io.idem.internal.work.Captured;
import org.jspecify.annotations.Nullable;

/** What the end of a run means for the finisher. It is decided before the run's last writes, which carry it. */
record Rescheduling(CallRun run, Next next) {

    enum Next {
        /** The call has no {@code finishAfter}. */
        NO_FINISHER,
        /** The finisher comes back if the call stays open. */
        GOES_ON,
        /** The same, and the method's failure is not final, because the store has kept its steps from being undone. */
        GOES_ON_TO_UNDO,
        STOPS,
        /** The finisher must stop, because the client is about to be told no. */
        CLIENT_IS_TOLD_NO
    }

    static Rescheduling after(CallRun run, Captured last, Fate fate, @Nullable Standing standing) {
        Schedule schedule = run.journal().schedule;
        Next next = schedule.hasPlan() ? nextAfter(run, last, fate, standing) : Next.NO_FINISHER;
        if (next == Next.STOPS || next == Next.CLIENT_IS_TOLD_NO) {
            schedule.cancel();
        }
        if (next == Next.CLIENT_IS_TOLD_NO) {
            schedule.forbidBooking();
        }
        return new Rescheduling(run, next);
    }

    private static Next nextAfter(CallRun run, Captured last, Fate fate, @Nullable Standing standing) {
        if (standing == Standing.NEEDS_OPERATOR || run.undoing.isComplete()) {
            return Next.STOPS;
        }
        if (run.undoing.isDecided()) {
            return Next.GOES_ON;
        }
        if (run.undoing.isPutOff()) {
            return Next.GOES_ON_TO_UNDO;
        }
        boolean succeeded = fate == Fate.DONE && last.ending() == Ending.SUCCESS && last.status() < 400;
        if (succeeded || setbackOf(run, last).letsFinisherGoOn()) {
            return Next.GOES_ON;
        }
        return run.journal().schedule.isFinishers() ? Next.STOPS : Next.CLIENT_IS_TOLD_NO;
    }

    private static Setback setbackOf(CallRun run, Captured last) {
        Throwable failure = run.failureOf(last);
        // A success whose commit has failed is no answer, and its status is not the one that the client gets.
        boolean isVoid = failure != null && last.failure() == null;
        return new Setback(
                Setback.Cause.of(failure, run.hasBegunWork(), run.hasStepInDoubt()),
                isVoid ? 0 : last.status(),
                !isVoid && last.ending().isAnswer());
    }

    /**
     * A client may be told no only once the store has that. Otherwise the finisher could book after all.
     *
     * @param isStored whether the store has taken the write that the finisher goes by
     */
    void withholdAnswerUnless(boolean isStored) {
        if (next == Next.GOES_ON_TO_UNDO || (next == Next.CLIENT_IS_TOLD_NO && !isStored)) {
            run.withholdAnswer();
        }
    }

    /** Reports what the finisher's own run has come to. */
    void report(Reporter reporter, boolean isDone, boolean isOpen) {
        if (!run.journal().schedule.isFinishers()) {
            return;
        }
        if (isDone) {
            reporter.finished(run.claim);
        } else if (isOpen && next == Next.STOPS && !run.undoing.isComplete()) {
            reporter.gaveUp(run.claim, "its retry has failed in a way that another retry would not change");
        }
    }
}

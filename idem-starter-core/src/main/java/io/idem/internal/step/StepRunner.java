package io.idem.internal.step;

import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.IdempotencyException.ResultNotKept;
import io.idem.internal.codec.Futures;
import io.idem.internal.config.Operations;
import io.idem.internal.effect.CallStack;
import io.idem.internal.hold.Upkeep;
import io.idem.internal.observation.Reporter;
import io.idem.internal.transaction.Transactions;
import io.idem.internal.work.Body;
import io.idem.internal.work.Recovery;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * Runs a step's work once, or gives the result of its first run. It never waits for an earlier run of the step, since its
 * call may hold a connection meanwhile. The reactive driver takes the same phases one at a time.
 */
public record StepRunner(
        CallStack calls,
        Transactions transactions,
        Upkeep upkeep,
        Reporter reporter,
        Operations operations,
        StepHook hook) {

    public @Nullable Object run(Step step, Body work) throws Throwable {
        StepRun last = tryAndRecover(begin(step), work);
        Object result;
        try {
            result = last.answer();
        } catch (OutcomeUnknown | ResultNotKept blocked) {
            Recovery recovery = last.recoveryAfter(blocked);
            Body found = recovery == null ? null : recovery.lookUp();
            if (found == null) {
                throw last.blockCall();
            }
            result = found.run();
        }
        last.passed(result);
        return result;
    }

    /** Names the step in its call's mark, and returns its first try. */
    public StepRun begin(Step step) {
        String outer = step.startedIn() instanceof StepRun around ? around.name() : null;
        Assert.state(
                outer == null || step.undos().isEmpty(),
                () -> "The step '" + step.name() + "' has undoFor, and runs inside the step '" + outer
                        + "', whose stored result would outlast the undo. Put undoFor on the outer step.");
        hook.reached(step, StepHook.Moment.BEFORE);
        if (!step.isUndo()) {
            step.startedIn().milestones().begun(step.name());
        }
        // Asked after the milestone is there. An undo that begins meanwhile either sees this step, or stops it.
        if (step.mayStart()) {
            step.journal()
                    .beforeStep(
                            step.name(),
                            outer,
                            !step.undos().isEmpty(),
                            Futures.valueType(step.results().returnType()));
        }
        calls.refuseIfRunning(step.identity().id());
        return new StepRun(this, step, null);
    }

    private StepRun tryAndRecover(StepRun first, Body work) throws Throwable {
        try {
            return runOnThisThread(first, work);
        } catch (Throwable failure) {
            if (!first.hitUniqueIndex(failure)) {
                throw failure;
            }
            return runOnThisThread(first.toRecoverAfter(failure), work);
        }
    }

    private StepRun runOnThisThread(StepRun run, Body work) throws Throwable {
        calls.enter(run);
        try {
            if (run.claim()) {
                run.runAround(work);
            }
            return run;
        } catch (Throwable failure) {
            throw run.failed(failure);
        } finally {
            try {
                run.settle();
            } finally {
                calls.exit();
            }
        }
    }
}

package io.idem.internal.engine;

import io.idem.internal.key.Identity;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.CallEnd;
import io.idem.internal.rules.Failures;
import io.idem.internal.rules.FinishersNext;
import io.idem.internal.rules.Setback;
import io.idem.internal.rules.StepsLeft;
import io.idem.internal.rules.UndoRule;
import io.idem.internal.rules.UndoState.Pending;
import io.idem.internal.step.Milestones;
import io.idem.internal.step.Milestones.Passed;
import io.idem.internal.step.StoppedForUndo;
import io.idem.internal.step.Undo;
import io.idem.spi.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Undoes the steps of a run whose method has thrown an exception from their {@code undoFor}. The run first stores its
 * decision in the call's mark. From then on no run may book with those steps, and every run completes the undoing first.
 */
final class Undoing {

    private enum State {
        NOT_DUE,
        /** Another effect stands or is unknown, or another run may still book. */
        FORBIDDEN,
        /** The store has not taken the decision, or a failure that may pass has kept the method from its steps. */
        PUT_OFF,
        DECIDED,
        /** The method was entered again, and has not come by a step that is to be undone. */
        MISSED_A_STEP
    }

    private final CallRun run;
    private final Reporter reporter;
    private volatile State state = State.NOT_DUE;

    Undoing(CallRun run, Reporter reporter) {
        this.run = run;
        this.reporter = reporter;
    }

    /** Called in place of the method's start, in a run that completes an earlier run's undo. */
    void beforeMeetingSteps() {
        run.journal().pendingUndos().forEach(run.journal()::forgetIfUndone);
        if (run.journal().pendingUndos().isEmpty()) {
            throw new StoppedForUndo();
        }
    }

    /** Whether this failure rolls the transaction back, whatever Spring's rules say. */
    boolean isAskedFor(@Nullable Throwable failure) {
        return run.completesAnUndo()
                || (failure != null
                        && passedSteps().stream()
                                .anyMatch(step -> undoOf(step, failure).isPresent()));
    }

    /** Completes when the nested calls have undone their own steps, which come after this call's. It never fails. */
    CompletableFuture<?> afterNestedCalls() {
        return CompletableFuture.allOf(run.milestones().inOrder().stream()
                        .flatMap(each ->
                                each instanceof Milestones.NestedCall call ? Stream.of(call.undone()) : Stream.empty())
                        .toArray(CompletableFuture<?>[]::new))
                .exceptionally(reportedThere -> null);
    }

    /**
     * Called when the run's transaction has ended. The future completes when the last undo has, and never fails.
     *
     * @param end what is known of the run
     */
    CompletableFuture<?> start(Throwable failure, CallEnd end) {
        try {
            state = run.completesAnUndo() ? meetAgain(failure) : decide(failure, end);
        } catch (RuntimeException e) {
            reporter.undoFailed(run.claim, e);
            state = State.PUT_OFF;
        }
        if (state != State.DECIDED) {
            return CompletableFuture.completedFuture(null);
        }
        return CompletableFuture.completedFuture(null)
                .thenCompose(none -> undoTheRest())
                .whenComplete((none, undoFailure) -> report(undoFailure))
                .exceptionally(reported -> null);
    }

    private State decide(Throwable failure, CallEnd end) {
        // No further step may begin, because it could rely on a step that is about to be undone.
        run.forbidActing();
        run.journal().readStepsAhead();
        List<Passed> steps = stepsToUndo(failure);
        if (steps.isEmpty()) {
            return State.NOT_DUE;
        }
        if (!UndoRule.allows(end, run.journal().progress())) {
            reporter.undoForbidden(
                    run.claim, steps.stream().map(each -> each.step().name()).toList());
            return State.FORBIDDEN;
        }
        return store(steps, failure) ? State.DECIDED : State.PUT_OFF;
    }

    /** If the node dies after the decision, the next run must find the steps' results, and a record that lets it in. */
    private boolean store(List<Passed> steps, Throwable failure) {
        return steps.stream().allMatch(step -> step.isStored().getAsBoolean())
                && run.writeThatOnlyStepsStand()
                && run.journal()
                        .decideToUndo(steps.stream()
                                .map(step -> pending(step, failure))
                                .toList());
    }

    private List<Passed> stepsToUndo(@Nullable Throwable failure) {
        List<Milestones.Milestone> standing =
                run.milestones().inOrder().stream().filter(this::stands).toList();
        List<UndoRule.Milestone> kinds = new ArrayList<>();
        for (Milestones.Milestone milestone : standing) {
            boolean undoable =
                    milestone instanceof Passed step && undoOf(step, failure).isPresent();
            kinds.add(undoable ? UndoRule.Milestone.UNDOABLE_STEP : UndoRule.Milestone.POINT_OF_NO_RETURN);
        }
        if (run.journal().hasStepsAhead()) {
            // An earlier run has come further than this one, which has not learnt how to undo those steps.
            kinds.add(UndoRule.Milestone.POINT_OF_NO_RETURN);
        }
        return standing.stream()
                .skip(standing.size() - UndoRule.stepsToUndo(kinds))
                .map(Passed.class::cast)
                .toList();
    }

    private boolean stands(Milestones.Milestone milestone) {
        if (milestone instanceof Milestones.NestedCall call) {
            return call.stays();
        }
        return !(milestone instanceof Milestones.Unfinished step)
                || run.journal().stands(step.step());
    }

    private Pending pending(Passed passed, Throwable failure) {
        String name = passed.step().name();
        return new Pending(
                name,
                Identity.undoKey(run.journal().keyOf(name)),
                undoOf(passed, failure).orElseThrow().exception().getName());
    }

    /** A failure of the database may not come again, so it does not show that the method takes another way now. */
    private State meetAgain(Throwable failure) {
        if (Setback.mayPass(failure)) {
            return State.PUT_OFF;
        }
        // The record may still name steps that the mark has forgotten as undone.
        run.journal().readStepsAhead();
        // A run that had only paused may have completed an undo meanwhile, and has then deleted that step.
        boolean metAll = run.journal().pendingUndos().stream()
                .allMatch(
                        pending -> undoOf(pending).isPresent() || run.journal().forgetIfUndone(pending));
        return metAll ? State.DECIDED : State.MISSED_A_STEP;
    }

    /** Last first, since a later step may rely on an earlier one. For the same reason, a failure stops the rest. */
    private CompletableFuture<Void> undoTheRest() {
        List<Pending> rest = new ArrayList<>(run.journal().pendingUndos());
        CompletableFuture<Void> undone = CompletableFuture.completedFuture(null);
        for (int i = rest.size() - 1; i >= 0; i--) {
            Pending next = rest.get(i);
            undone = undone.thenCompose(none -> undo(next)).thenRun(() -> forget(next));
        }
        return undone;
    }

    private CompletableFuture<?> undo(Pending pending) {
        Passed passed = stepOf(pending).orElseThrow();
        return undoOf(pending)
                .orElseThrow()
                .starter()
                .start(passed.step().undoAs(pending.undoStep()), pending.key(), passed.result());
    }

    private void forget(Pending undone) {
        if (!run.journal().forgetIfUndone(undone)) {
            throw StoreException.notApplied("The store has not taken the end of an undo", null);
        }
    }

    private void report(@Nullable Throwable undoFailure) {
        if (undoFailure == null) {
            reporter.undone(run.claim);
        } else {
            Throwable cause = Objects.requireNonNullElse(undoFailure.getCause(), undoFailure);
            run.journal().chronicle.undoFailedWith(cause);
            reporter.undoFailed(run.claim, cause);
        }
    }

    /** Whether a decision to undo stands in the store, or has been carried out. */
    private boolean isDecided() {
        return state == State.DECIDED || run.completesAnUndo();
    }

    boolean isComplete() {
        return state == State.DECIDED && run.journal().pendingUndos().isEmpty();
    }

    boolean hasFailed() {
        return state != State.NOT_DUE && !isComplete();
    }

    boolean hasMissedAStep() {
        return state == State.MISSED_A_STEP;
    }

    FinishersNext.Undo progress() {
        if (isDecided()) {
            return isComplete() ? FinishersNext.Undo.COMPLETE : FinishersNext.Undo.PENDING;
        }
        return state == State.PUT_OFF ? FinishersNext.Undo.PUT_OFF : FinishersNext.Undo.NONE;
    }

    /** What the undoing adds to the steps that the journal knows of. The failure may have come too late to undo anything. */
    StepsLeft stepsLeft(StepsLeft inJournal, @Nullable Throwable failure) {
        if (state == State.MISSED_A_STEP) {
            return StepsLeft.LOST_STEP;
        }
        boolean isDue = isDecided()
                ? !run.journal().pendingUndos().isEmpty()
                : failure != null && !stepsToUndo(failure).isEmpty();
        return isDue ? StepsLeft.UNDO_DUE : inJournal;
    }

    private List<Passed> passedSteps() {
        return run.milestones().inOrder().stream()
                .filter(Passed.class::isInstance)
                .map(Passed.class::cast)
                .toList();
    }

    private Optional<Passed> stepOf(Pending pending) {
        return passedSteps().stream()
                .filter(passed -> passed.step().name().equals(pending.step()))
                .findFirst();
    }

    private Optional<Undo> undoOf(Pending pending) {
        return stepOf(pending).stream()
                .flatMap(passed -> passed.step().undos().stream())
                .filter(undo -> undo.exception().getName().equals(pending.exception()))
                .findFirst();
    }

    private static Optional<Undo> undoOf(Passed passed, @Nullable Throwable failure) {
        return passed.step().undos().stream()
                .filter(undo -> failure != null && Failures.isOneOf(failure, List.of(undo.exception())))
                .findFirst();
    }
}

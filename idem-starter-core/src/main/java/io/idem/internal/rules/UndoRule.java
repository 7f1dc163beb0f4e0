package io.idem.internal.rules;

import java.util.List;

/** Says which of a failed call's steps are undone. */
public final class UndoRule {

    /** Something that a run has come by, and that still stands after its transaction has rolled back. */
    public enum Milestone {
        /** A finished step that has an undo for the method's exception. */
        UNDOABLE_STEP,
        /** Any other step that has finished or is in doubt, or a nested guarded call that stays done or open. */
        POINT_OF_NO_RETURN
    }

    private UndoRule() {}

    /** How many of the last milestones are undone. A point of no return may rely on the steps before it, so they stay. */
    public static int stepsToUndo(List<Milestone> inOrder) {
        return inOrder.size() - 1 - inOrder.lastIndexOf(Milestone.POINT_OF_NO_RETURN);
    }

    /**
     * Whether anything may be undone. A refund is safe only if the steps are all that the call has left, and if no other run
     * can still book with their results.
     */
    public static boolean allows(CallEnd end, Progress progress) {
        boolean notCommitted =
                end.transaction() == TransactionEnd.ROLLED_BACK || end.transaction() == TransactionEnd.NONE;
        return notCommitted
                && new CallJudge(end).fate() == Fate.FREED
                && !end.earlierDoubt()
                && progress.keys().isEmpty()
                && !progress.undo().hasRival();
    }
}

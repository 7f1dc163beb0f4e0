package io.idem.internal.rules;

import java.util.List;

/**
 * What a call's mark says about undoing its steps.
 *
 * @param hasRandomKeys whether a step with {@code undoFor} has begun. Release 0.2.0 would send it under another key
 * @param hasRival whether a run has taken over a leased call in doubt. The earlier run may be alive, and may still book
 * @param pending the steps that a run has decided to undo and that are not undone yet, in the order in which they ran
 */
public record UndoState(boolean hasRandomKeys, boolean hasRival, List<Pending> pending) {

    public static final UndoState NONE = new UndoState(false, false, List.of());

    /**
     * One step that is to be undone.
     *
     * @param key the key that the undo's work gets
     * @param exception the class that was named in the step's {@code undoFor}, which says which of its undos is meant
     */
    public record Pending(String step, String key, String exception) {

        /** An undo is a step too. Its name has its key, so that the undo of a later charge has a record of its own. */
        public String undoStep() {
            return "undo of " + step + " (" + key + ")";
        }
    }

    public boolean isUndoing() {
        return !pending.isEmpty();
    }

    public UndoState withPending(List<Pending> others) {
        return new UndoState(hasRandomKeys, hasRival, List.copyOf(others));
    }

    public UndoState withRandomKeys() {
        return new UndoState(true, hasRival, pending);
    }

    public UndoState withRival(boolean other) {
        return new UndoState(hasRandomKeys, other, pending);
    }
}

package io.idem.internal.rules;

import java.util.List;
import java.util.Optional;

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

    /** The key that the step's work gets, if the step is one of the pending undos. */
    public Optional<String> keyOfUndo(String step) {
        return pending.stream()
                .filter(each -> each.undoStep().equals(step))
                .map(Pending::key)
                .findFirst();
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

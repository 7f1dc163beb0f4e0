package io.idem.internal.step;

/**
 * Leaves a method that was entered only to meet its steps again, because their undos cannot be stored. It is an
 * {@link Error} so that the method's own {@code catch} blocks let it pass. No caller sees it.
 */
public final class StoppedForUndo extends Error {

    private static final long serialVersionUID = 1;

    public StoppedForUndo() {
        super("The method is stopped here, because an earlier run has decided to undo its steps", null, false, false);
    }
}

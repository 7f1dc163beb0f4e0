package io.idem.internal.rules;

import org.jspecify.annotations.Nullable;

/** What the finisher does about a call with {@code finishAfter} once a run of that call has ended. */
public enum FinishersNext {
    /** The finisher comes back if the call stays open. */
    GOES_ON,

    /** The same, and the method's failure is not final, because the store has kept its steps from being undone. */
    GOES_ON_TO_UNDO,

    STOPS,

    /** The finisher must stop, because the client is about to be told no. */
    CLIENT_IS_TOLD_NO;

    /** How far the run has come with undoing steps. */
    public enum Undo {
        NONE,
        /** The store has not taken the decision to undo. */
        PUT_OFF,
        /** The decision is stored, and some step is not undone yet. */
        PENDING,
        COMPLETE
    }

    /**
     * Decides it.
     *
     * @param standing null if the call's record is done or freed
     * @param setback null if the run has succeeded
     * @param hasClient false for the finisher's own run
     */
    public static FinishersNext after(
            @Nullable Standing standing, Undo undo, @Nullable Setback setback, boolean hasClient) {
        if (standing == Standing.NEEDS_OPERATOR || undo == Undo.COMPLETE) {
            return STOPS;
        }
        if (undo == Undo.PUT_OFF) {
            return GOES_ON_TO_UNDO;
        }
        if (undo == Undo.PENDING || setback == null || setback.letsFinisherGoOn()) {
            return GOES_ON;
        }
        return hasClient ? CLIENT_IS_TOLD_NO : STOPS;
    }

    /** A client may be told no only once the store has that. Otherwise the finisher could book after all. */
    public boolean letsAnswerGo(boolean isStored) {
        return this == CLIENT_IS_TOLD_NO ? isStored : this != GOES_ON_TO_UNDO;
    }
}

package io.idem.internal.rules;

/** What a call's steps have left, in this run or an earlier one. Each value outranks those before it. */
public enum StepsLeft {
    NOTHING,
    /** The call has handed out a step key outside a step, and nobody has refused it. */
    STEP_KEY,
    /** A step has finished, or is in doubt. */
    STEP,

    /** A step was to be undone, and still stands. */
    UNDO_DUE,
    /** The run has succeeded without a step or a step key that an earlier run had begun, and so has taken another way. */
    LOST_STEP
}

package io.idem.internal.rules;

/**
 * What the annotation, or the options of a lambda, say about doubt.
 *
 * @param unseenEffect whether the method has {@code inDoubtFor}, and so has an effect that idem may not see
 * @param recovers whether it has a look-up that can settle a doubt
 * @param reruns whether it has {@code RERUN}
 */
public record Declared(boolean unseenEffect, boolean recovers, boolean reruns) {

    /** Whether an effect outside the call's transaction must be marked first. */
    public boolean needsMarks(boolean hasFinisher) {
        // A repeat that would run again in any case has nothing to learn from a mark. But the finisher finds the call
        // by it.
        return recovers || !reruns || hasFinisher;
    }

    /** Asked before the commit. The retry that such an ending asks for would do again whatever committed now. */
    public boolean mustRollBack(Ending ending) {
        return ending == Ending.REPORTED || (ending == Ending.RETRY && !unseenEffect);
    }
}

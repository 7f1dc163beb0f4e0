package io.idem.internal.rules;

import static io.idem.internal.rules.Observation.FENCED;
import static io.idem.internal.rules.Observation.NO_ANSWER;
import static io.idem.internal.rules.Observation.OTHER_ROLLED_BACK;
import static io.idem.internal.rules.Observation.REQUEST_REFUSED;
import static io.idem.internal.rules.Observation.REQUEST_STANDS;
import static io.idem.internal.rules.Observation.STATEMENT_LOST;
import static io.idem.internal.rules.Observation.UNFOLLOWED;
import static io.idem.internal.rules.Observation.WRITE_STANDS;

import java.util.Collections;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a record when its call or step has ended, in transactional and leased calls alike. A key is freed only
 * if the run has left nothing behind.
 */
public enum Fate {
    DONE,
    FREED,
    /** Only its steps or step keys stand. The same request runs again, and goes on after them. */
    UNFINISHED,
    IN_DOUBT;

    public static Fate of(CallEnd end) {
        if (end.steps() == StepsLeft.LOST_STEP) {
            return IN_DOUBT;
        }
        Fate ofThisRun = new CallJudge(end).fate();
        if (ofThisRun == DONE && end.steps() == StepsLeft.UNDO_DUE) {
            // A done call is not listed, and nobody would ever take the step back.
            return IN_DOUBT;
        }
        if (ofThisRun != FREED) {
            return ofThisRun;
        }
        // A run that leaves nothing says nothing about the run before it. Only recover can clear that one.
        if (end.earlierDoubt()) {
            return IN_DOUBT;
        }
        return end.steps() == StepsLeft.NOTHING ? FREED : UNFINISHED;
    }

    public static Fate of(StepEnd end) {
        if (end.work() == StepEnd.Work.SUCCEEDED) {
            return DONE;
        }
        return end.earlierDoubt() || !leftNothing(end) ? IN_DOUBT : FREED;
    }

    /** By writing a step, the user has said that there is an effect. So the absence of one needs a witness. */
    private static boolean leftNothing(StepEnd end) {
        if (end.work() == StepEnd.Work.NOT_STARTED) {
            return true;
        }
        Set<Observation> seen = end.seen();
        boolean hasWitness = end.work() == StepEnd.Work.FAILED_AND_NOT_DONE || seen.contains(REQUEST_REFUSED);
        boolean mayHaveActed =
                !Collections.disjoint(seen, Set.of(WRITE_STANDS, REQUEST_STANDS, NO_ANSWER, UNFOLLOWED, FENCED))
                        || (seen.contains(STATEMENT_LOST) && !seen.contains(OTHER_ROLLED_BACK));
        return hasWitness && !mayHaveActed;
    }

    /** What the record of a call with this fate says to the next repeat. Null if no such record stays. */
    public @Nullable Standing standing(StepsLeft steps) {
        return switch (this) {
            case DONE, FREED -> null;
            case UNFINISHED -> Standing.UNFINISHED;
            case IN_DOUBT -> steps == StepsLeft.LOST_STEP ? Standing.NEEDS_OPERATOR : Standing.IN_DOUBT;
        };
    }
}

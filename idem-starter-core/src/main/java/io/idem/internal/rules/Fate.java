package io.idem.internal.rules;

import static io.idem.internal.rules.Fact.*;

import java.util.Collections;
import java.util.List;
import java.util.Set;

/** What becomes of a record when its call has ended, in transactional and leased calls alike. */
public enum Fate {
    DONE,
    FREED,
    IN_DOUBT;

    /** Asked before the commit. The key is about to be freed, so the retry would do again whatever committed now. */
    public static boolean mustRollBack(Ending ending, Set<Fact> facts) {
        return ending == Ending.DECLINE || (ending == Ending.RETRY && !facts.contains(DECLARES_EFFECT));
    }

    public static Fate of(Ending ending, Set<Fact> facts) {
        Fate fate = ofThisRun(ending, facts);
        // A run that leaves nothing says nothing about the run before it. Only recover can clear that one.
        boolean earlierDoubt = facts.contains(TOOK_OVER) && !facts.contains(RECOVERED_NOTHING);
        // The commit that idem stopped may have been the booking of a charge that had gone out.
        boolean cutShort = facts.contains(FENCED) && any(facts, DECLARES_EFFECT, RECOVERS, RERUNS);
        return fate == FREED && (earlierDoubt || cutShort) ? IN_DOUBT : fate;
    }

    private static Fate ofThisRun(Ending ending, Set<Fact> facts) {
        if (ending == Ending.DECLINE || (ending != Ending.SUCCESS && !facts.contains(ENTERED))) {
            return FREED;
        }
        // A record in the transaction shares its rows' fate: if it is there to be written to, they have committed.
        boolean committed = facts.contains(COMMITTED) || (facts.contains(COMMIT_LOST) && facts.contains(TRANSACTIONAL));
        if (committed && (ending == Ending.SUCCESS || facts.contains(SUCCEEDED))) {
            return DONE;
        }
        if (facts.contains(COMMIT_LOST) && !committed) {
            return IN_DOUBT;
        }
        if (ending == Ending.SUCCESS) {
            boolean somethingStands = any(facts, OTHER_COMMITTED, NO_ANSWER, DECLARES_EFFECT);
            if (facts.contains(ROLLED_BACK)) {
                return somethingStands ? IN_DOUBT : FREED;
            }
            return facts.contains(OTHER_ROLLED_BACK) && !somethingStands ? FREED : DONE;
        }
        if (facts.contains(NO_ANSWER)) {
            return IN_DOUBT;
        }
        if (committed || facts.contains(OTHER_COMMITTED)) {
            return facts.contains(CLIENT_ERROR) ? DONE : IN_DOUBT;
        }
        return FREED;
    }

    private static boolean any(Set<Fact> facts, Fact... wanted) {
        return !Collections.disjoint(List.of(wanted), facts);
    }
}

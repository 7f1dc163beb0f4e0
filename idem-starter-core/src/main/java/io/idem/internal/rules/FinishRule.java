package io.idem.internal.rules;

import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** Says what the finisher does with an open call. It goes by the call's mark, or by its record if there is no mark. */
public record FinishRule(Duration giveUpAfter) {

    private static final Duration LONGEST_PAUSE = Duration.ofHours(1);

    public enum Move {
        RETRY,
        /** The call has been open for too long, and is an operator's from now on. */
        GIVE_UP,
        /** The call is not the finisher's: its client was told no, an operator has it, or it has no arguments. */
        LEAVE
    }

    public Move moveOn(StoredRecord open) {
        Note note = Note.of(open);
        FinishPlan plan = note.plan();
        if (open.dueAt() == null || plan == null || !hasWork(note)) {
            return Move.LEAVE;
        }
        Instant since = Objects.requireNonNullElse(plan.since(), open.createdAt());
        return since.plus(giveUpAfter).isAfter(open.readAt()) ? Move.RETRY : Move.GIVE_UP;
    }

    /** Whether a call with this note has something left that the finisher may do: to book, or to complete an undo. */
    public static boolean hasWork(Note note) {
        FinishPlan plan = note.plan();
        return plan != null
                && !note.standing().keepsRetriesOut()
                && (plan.mayBook() || note.progress().undo().isUndoing());
    }

    /**
     * Whether a node that cannot read the call's arguments leaves the call for another try. During a rolling deployment or a
     * change of keys, another node may be able to read them. The third node that cannot gives the call up.
     */
    public static boolean waitsForAnotherNode(FinishPlan plan, Duration nextPause) {
        return nextPause.compareTo(plan.after().multipliedBy(6)) < 0 && nextPause.compareTo(LONGEST_PAUSE) < 0;
    }

    /** The pause before the try after this one. Pauses double, so that a service which is down is left in peace. */
    public static Duration nextPause(StoredRecord open, FinishPlan plan) {
        Instant due = open.dueAt();
        Duration last = due == null ? plan.after() : Duration.between(open.leaseUntil(), due);
        return Collections.max(List.of(plan.after(), Collections.min(List.of(last.multipliedBy(2), LONGEST_PAUSE))));
    }
}

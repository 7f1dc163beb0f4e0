package io.idem.internal.operator;

import io.idem.internal.journal.KnownCall;
import io.idem.internal.rules.FinishRule;
import io.idem.internal.rules.History;
import io.idem.internal.rules.Note;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What an operator can do with a call or a step. */
public enum Action {
    /** It took effect, so repeats never run. */
    SETTLE("settled", History.Kind.SETTLE),
    /** It took no effect, so the next repeat runs. */
    FREE("freed", History.Kind.FREE),
    /** No retry runs, not even the finisher's, until another action follows. */
    HOLD("held", History.Kind.HOLD),
    /** Only its steps stand, so the next repeat goes on after them. */
    RESUME("resumed", History.Kind.RESUME),
    /** The finisher is to retry it without waiting for its pause to end. */
    FINISH("handed to the finisher", History.Kind.FINISH);

    final String pastTense;
    final History.Kind inHistory;

    Action(String pastTense, History.Kind inHistory) {
        this.pastTense = pastTense;
        this.inHistory = inHistory;
    }

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Says why this cannot be done with a call that is not running, or returns null if it can. */
    public @Nullable String objectionFor(KnownCall call) {
        boolean isDone = call.shown().isDone();
        return switch (this) {
            case FREE -> null;
            // No client has seen a step's result, and its call cannot go on without a good one.
            case SETTLE -> isDone && !call.isStep() ? "The call is done, and a client may have seen its answer." : null;
            case HOLD ->
                isDone || call.isStep() ? "Only an open call can be held. A step is held with its call." : null;
            case RESUME -> objectionToResume(call);
            case FINISH ->
                isDone || !FinishRule.hasWork(Note.of(call.planned()))
                        ? "The finisher takes up only an open call with finishAfter that is not held, needs no operator's decision, and whose client was not told no."
                        : null;
        };
    }

    private static @Nullable String objectionToResume(KnownCall call) {
        if (call.shown().isDone() || call.isLeftOver()) {
            return "Its call is done, so there is nothing to go on with.";
        }
        return call.undo().isUndoing() && !call.isHeld()
                ? "The call's steps are being undone, and no run may book with them."
                : null;
    }
}

package io.idem.internal.operator;

import io.idem.IdempotencyRecord.State;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.rules.FinishPlan;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Standing;

/** What will happen to a call if no operator acts. It puts into words what the rules have stored, and decides nothing. */
public enum Outlook {
    RUNNING("It is running now. Nothing can be changed until it has ended."),
    DONE("It is done, and a retry will not run it again."),
    HELD("It is on hold. The finisher leaves it alone, and a client's retry is refused, until an operator decides."),
    BLOCKED_BY_STEP(
            "No retry can get past the step that is in doubt, until an operator says whether that step has happened."),
    FINISHER_RETRIES("The finisher tries again."),
    FINISHER_UNDOES("The finisher tries again to take the steps back."),
    CLIENT_UNDOES("Its steps are still to be taken back. Only a client's retry, or an operator, will do that."),
    NEEDS_DECISION("Every retry is refused until an operator decides."),
    TOLD_NO(
            "Its client was told no, so the finisher will not book it. What it has left stays until the client retries or an operator acts."),
    GIVEN_UP(
            "The finisher has given it up, and the log says why. It stays open until the client retries or an operator acts."),
    CLIENT_GOES_ON("Nothing happens by itself. If the client retries, the call goes on after its finished steps."),
    IN_DOUBT("Nothing happens by itself. A client's retry is refused, unless the method has 'recover' or RERUN."),
    STEP_IN_DOUBT("Its call cannot get past this step, unless the step has 'recover' or RERUN."),
    LEFT_OVER(
            "Its call is done without this step. The step stays listed until an operator has accounted for its effect.");

    public final String text;

    Outlook(String text) {
        this.text = text;
    }

    public static Outlook of(KnownCall call, Calls calls) {
        State state = call.state(calls.window());
        return switch (state) {
            case RUNNING -> RUNNING;
            case DONE -> DONE;
            case HELD -> HELD;
            case IN_DOUBT, UNFINISHED -> call.isStep() ? ofOpenStep(call, state) : ofOpenCall(call, state, calls);
        };
    }

    private static Outlook ofOpenStep(KnownCall step, State state) {
        if (step.isLeftOver()) {
            return LEFT_OVER;
        }
        return state == State.IN_DOUBT ? STEP_IN_DOUBT : CLIENT_GOES_ON;
    }

    private static Outlook ofOpenCall(KnownCall call, State state, Calls calls) {
        if (call.notes().anyMatch(note -> note.standing() == Standing.NEEDS_OPERATOR)) {
            return NEEDS_DECISION;
        }
        if (calls.isBlockedByStep(call)) {
            return BLOCKED_BY_STEP;
        }
        if (call.undo().isUndoing()) {
            return call.waitsForFinisher() ? FINISHER_UNDOES : CLIENT_UNDOES;
        }
        if (call.waitsForFinisher()) {
            return FINISHER_RETRIES;
        }
        FinishPlan plan = Note.of(call.planned()).plan();
        if (plan != null) {
            return plan.mayBook() ? GIVEN_UP : TOLD_NO;
        }
        return state == State.UNFINISHED ? CLIENT_GOES_ON : IN_DOUBT;
    }
}

package io.idem.internal.operator;

import io.idem.IdempotencyEvent;
import io.idem.IdempotencyRecord.State;
import io.idem.internal.codec.Encryption;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.History;
import io.idem.internal.store.Refuse;
import io.idem.spi.Bytes;
import io.idem.spi.IdempotencyStore;
import org.jspecify.annotations.Nullable;

/** Makes an operator's changes. Each is written only if the call is still as the operator has seen it, and is then reported. */
public record Changes(Calls calls, ResultCheck results, Encryption encryption, Reporter reporter) {

    /** Returns false, and changes nothing, if the call has moved on or the action does not fit it. */
    public boolean make(KnownCall seen, Action action, Author author) {
        return make(seen, action, author, null);
    }

    /** Throws an {@link IllegalArgumentException} with the reason if the result is no whole value of the call's or the step's type. */
    public boolean settle(KnownCall seen, @Nullable Object result, Author author) {
        return make(seen, Action.SETTLE, author, encryption.of(seen.id()).seal(results.encode(seen, result)));
    }

    private boolean make(KnownCall seen, Action action, Author author, @Nullable Bytes result) {
        IdempotencyStore store = calls.stores().pinned();
        Repairs repairs = calls.repairs()
                .notingInHistory(
                        new History.Entry(action.inHistory, seen.shown().readAt(), author.operator(), author.reason()));
        if (action.objectionFor(seen) != null
                || isRunning(seen)
                || (action == Action.SETTLE && result == null && needsResultToSettle(seen))) {
            return false;
        }
        boolean changed = Refuse.ifStoreFails(() -> {
            // Before, so that nothing changes while Redis is down; after, because a repeat may have copied it again.
            calls.evict(store, seen.id());
            boolean written =
                    switch (action) {
                        case SETTLE -> repairs.settle(store, seen, result);
                        case FREE -> repairs.free(store, seen);
                        case HOLD -> repairs.hold(store, seen);
                        case RESUME -> repairs.resume(store, seen);
                        case FINISH -> repairs.finish(store, seen);
                    };
            calls.evict(store, seen.id());
            return written;
        });
        if (changed) {
            reporter.changed(
                    new IdempotencyEvent.Changed(
                            seen.label().operation(),
                            seen.id().hex(),
                            action.word(),
                            author.operator(),
                            author.reason()),
                    action.pastTense);
        }
        return changed;
    }

    /** Settling a record that is done already can only replace its result. */
    public static boolean needsResultToSettle(KnownCall call) {
        return call.shown().isDone() && !call.isLeftOver();
    }

    /** Whether the call or one of its steps is running, so that nobody can know yet what it has done. */
    public boolean isRunning(KnownCall call) {
        return call.state(calls.window()) == State.RUNNING
                || calls.stepsOf(call).values().stream()
                        .anyMatch(step -> step.shown().isRunning());
    }
}

package io.idem.internal.reactive;

import io.idem.internal.effect.CallStack;
import io.idem.internal.effect.Frame;
import io.idem.internal.key.Origin;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.transaction.Transactions;
import io.idem.internal.work.Body;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/**
 * All that a worker's thread must know of a reactive call. The engine is written for blocking calls, which keep these facts
 * on their own thread. A reactive call keeps them in its subscriber's context, and lends them to a thread for one task.
 *
 * @param frame the guarded call or the step that the task belongs to
 * @param origin the caller, the tenant and the database of that call
 * @param connections the connections that the subscriber's transactions hold
 */
record TaskContext(@Nullable Frame frame, @Nullable Origin origin, List<FollowedConnection> connections) {

    static final TaskContext NONE = new TaskContext(null, null, List.of());

    static TaskContext of(ContextView subscriber, CallStack calls) {
        return new TaskContext(
                subscriber.getOrDefault(calls, null),
                subscriber.getOrDefault(Origin.class, null),
                FollowedConnection.in(subscriber));
    }

    /** Runs the task as if the call had been made on this thread, and then leaves the thread as it was. */
    @Nullable
    Object run(CallStack calls, Transactions transactions, Body task) throws Throwable {
        List<Transaction> open = new ArrayList<>();
        connections.forEach(connection -> open.addAll(connection.open));
        Origin before = Origin.install(origin);
        try {
            return transactions.runIn(open, () -> calls.runIn(frame, task));
        } finally {
            Origin.install(before);
        }
    }
}

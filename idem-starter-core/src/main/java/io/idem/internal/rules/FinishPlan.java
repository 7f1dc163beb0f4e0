package io.idem.internal.rules;

import io.idem.spi.Bytes;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What an open call keeps in its note so that the finisher can retry it. The plan stays for as long as the call is open.
 * Whether the finisher is going to act on it, and when, is said by the record's {@code dueAt}.
 *
 * @param invocation the method and its arguments, encrypted where results are
 * @param after the method's {@code finishAfter}
 * @param retention how long the call stays once it is done
 * @param since when a client or an operator last took the call up; null if that was when the record was created
 * @param mayBook false once a client has been told no, or the call is to be undone
 */
public record FinishPlan(
        Bytes invocation,
        Duration after,
        Duration retention,
        @Nullable Instant since,
        boolean mayBook) {

    public FinishPlan takenUpAt(Instant now) {
        return new FinishPlan(invocation, after, retention, now, mayBook);
    }

    public FinishPlan withMayBook(boolean other) {
        return new FinishPlan(invocation, after, retention, since, other);
    }
}

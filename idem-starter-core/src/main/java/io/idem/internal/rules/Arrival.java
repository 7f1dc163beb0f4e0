package io.idem.internal.rules;

import io.idem.internal.key.Audience;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoredRecord;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A call as it meets the store.
 *
 * @param mayTakeOver whether it has {@code recover} or {@code RERUN}
 * @param tokenExpiry when its signed token ends, if it has one
 */
public record Arrival(
        Claim claim, boolean mayTakeOver, @Nullable Instant tokenExpiry) {

    public Verdict verdictOn(ClaimResult result) {
        if (result instanceof ClaimResult.Found found) {
            return verdictOn(found.record());
        }
        if (result instanceof ClaimResult.Won won) {
            if (won.mark() != null) {
                return verdictOn(won.mark());
            }
            // Only now, because an expired token whose call is running or done must get that call's answer.
            return tokenExpiry == null || tokenExpiry.isAfter(won.at()) ? Verdict.RUN : Verdict.TOKEN_INVALID;
        }
        return result instanceof ClaimResult.Busy ? Verdict.WAIT : Verdict.TOKEN_INVALID;
    }

    /** For the call's record, or for its mark, which speaks for a record that a rollback has erased. */
    public Verdict verdictOn(StoredRecord record) {
        if (record.isRunning() || isBeingRendered(record)) {
            return Verdict.WAIT;
        }
        Audience.Match caller = Audience.compare(record.audience(), claim.audience());
        if (!record.fingerprint().equals(claim.fingerprint()) || caller == Audience.Match.OTHER_CALLER) {
            return Verdict.KEY_REUSED;
        }
        if (record.isDone()) {
            return caller == Audience.Match.SAME ? Verdict.REPLAY : Verdict.CALLER_CHANGED;
        }
        boolean mayEnter = mayTakeOver || Note.of(record).resumable();
        return mayEnter && caller == Audience.Match.SAME ? Verdict.TAKE_OVER : Verdict.OUTCOME_UNKNOWN;
    }

    /** An answer that has not come within a lease of the commit was lost in a crash. */
    private boolean isBeingRendered(StoredRecord record) {
        return record.state() == StoredRecord.State.RESULT_TO_FOLLOW
                && record.leaseUntil().plus(claim.lease()).isAfter(record.readAt());
    }
}

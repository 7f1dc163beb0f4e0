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
 * @param recovers whether it has a look-up that can settle a doubt
 * @param reruns whether it has {@code RERUN}
 * @param tokenExpiry when its signed token ends, if it has one
 */
public record Arrival(
        Claim claim,
        boolean recovers,
        boolean reruns,
        RerunWindow window,
        @Nullable Instant tokenExpiry) {

    /** For a call that only looks at a record, and cannot settle a doubt. */
    public static Arrival looking(Claim claim, RerunWindow window) {
        return new Arrival(claim, false, false, window, null);
    }

    /** Whether a repeat like this one may take a record in doubt from a run that has only paused. */
    public boolean mayTakeOver() {
        return recovers || reruns;
    }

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
        if (!record.isDone() && Note.of(record).standing() == Standing.FREED) {
            return Verdict.TAKE_OVER;
        }
        Audience.Match caller = Audience.compare(record.audience(), claim.audience());
        if (!record.fingerprint().equals(claim.fingerprint()) || caller == Audience.Match.OTHER_CALLER) {
            return Verdict.KEY_REUSED;
        }
        if (record.isDone()) {
            return caller == Audience.Match.SAME ? Verdict.REPLAY : Verdict.CALLER_CHANGED;
        }
        return mayEnter(record) && caller == Audience.Match.SAME ? Verdict.TAKE_OVER : Verdict.OUTCOME_UNKNOWN;
    }

    private boolean mayEnter(StoredRecord open) {
        if (Note.of(open).standing().keepsRetriesOut()) {
            return false;
        }
        return recovers || window.letsGoOn(open) || (reruns && window.isOpenFor(open));
    }

    /** An answer that has not come within a lease of the commit was lost in a crash. */
    private boolean isBeingRendered(StoredRecord record) {
        return record.state() == StoredRecord.State.RESULT_TO_FOLLOW
                && record.leaseUntil().plus(claim.lease()).isAfter(record.readAt());
    }
}

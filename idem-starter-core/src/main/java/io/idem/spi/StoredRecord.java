package io.idem.spi;

import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A record as a store read it. All times are on the store's clock.
 *
 * @param result null unless the record is done and its result was kept
 * @param note the last {@linkplain Claim#note note} that was written; null once the record is done
 * @param leaseUntil when the lease ends; for a done record, when it was completed
 */
public record StoredRecord(
        Bytes id,
        UUID owner,
        State state,
        Bytes fingerprint,
        Bytes audience,
        Label label,
        @Nullable Bytes result,
        @Nullable Bytes note,
        Instant createdAt,
        Instant leaseUntil,
        Instant expiresAt,
        Instant readAt) {

    /** The layout of stored records, and the way their ids, fingerprints and results are made. */
    public static final int FORMAT = 1;

    /** Has the same layout. idem's own stores use it for a record whose note release 0.2.0 would misread. */
    private static final int LATEST_FORMAT = 2;

    /** Longer than any {@link Claim#dueAfter}, and far shorter than the time between a due record's expiry and any other. */
    private static final Duration LONGEST_WAIT = Duration.ofDays(3650);

    /** What has been written. Whether a claimed record is running or in doubt follows from its lease. */
    public enum State {
        CLAIMED,
        /** Done, and its answer is still being rendered. Only a {@link TransactionalStore} has this state. */
        RESULT_TO_FOLLOW,
        DONE
    }

    /** The record that a claim or a renewal writes now. */
    public static StoredRecord running(Claim claim, Instant createdAt, Instant now) {
        return of(claim, State.CLAIMED, null, createdAt, now);
    }

    /** The record that a completion writes now. */
    public static StoredRecord done(Claim claim, @Nullable Bytes result, Instant createdAt, Instant now) {
        return of(claim.lapsed().withDueAfter(null), State.DONE, result, createdAt, now);
    }

    private static StoredRecord of(Claim claim, State state, @Nullable Bytes result, Instant createdAt, Instant now) {
        return new StoredRecord(
                claim.id(),
                claim.owner(),
                state,
                claim.fingerprint(),
                claim.audience(),
                claim.label(),
                result,
                state == State.CLAIMED ? claim.note() : null,
                createdAt,
                now.plus(claim.lease()),
                now.plus(claim.lifetime()),
                now);
    }

    /** Stops a record of a later release from being misread. */
    public static void requireKnownFormat(int format) {
        if (format < FORMAT || format > LATEST_FORMAT) {
            throw StoreException.notApplied("The record has format " + format + ", from a later release", null);
        }
    }

    public boolean isDone() {
        return state != State.CLAIMED;
    }

    public boolean isRunning() {
        return !isDone() && leaseUntil.isAfter(readAt);
    }

    public boolean isInDoubt() {
        return !isDone() && !isRunning();
    }

    public boolean isExpired() {
        return !expiresAt.isAfter(readAt);
    }

    /** When the finisher is to take the record up, or null if it is not. See {@link Claim#KEPT_AFTER_DUE}. */
    public @Nullable Instant dueAt() {
        Instant due = expiresAt.minus(Claim.KEPT_AFTER_DUE);
        return !isDone() && Duration.between(leaseUntil, due).abs().compareTo(LONGEST_WAIT) < 0 ? due : null;
    }

    /** Whether the record's {@link #dueAt} had come when it was read. */
    public boolean isDue() {
        Instant due = dueAt();
        return due != null && isInDoubt() && !due.isAfter(readAt);
    }

    /** The same record, read at another time. */
    public StoredRecord readAt(Instant now) {
        return new StoredRecord(
                id, owner, state, fingerprint, audience, label, result, note, createdAt, leaseUntil, expiresAt, now);
    }
}

package io.idem.spi;

import java.time.Duration;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One attempt's bid for a record.
 *
 * @param owner random for each attempt; every later write checks it
 * @param audience who may see the result; stores keep it without reading it
 * @param lease how long the record counts as running without a renewal
 * @param retention how long the record stays after its completion, or after its lease has lapsed
 * @param needsToken whether the claim must take a token that a {@link TokenStore} holds under this id
 * @param note what the unfinished call has left behind, which stores keep without reading it; never empty
 * @param dueAfter how long after its lease has lapsed the record is due for the finisher; null if it never is. A store
 *     needs no column for this, because {@link #lifetime} includes it
 */
public record Claim(
        Bytes id,
        UUID owner,
        Bytes fingerprint,
        Bytes audience,
        Label label,
        Duration lease,
        Duration retention,
        boolean needsToken,
        @Nullable Bytes note,
        @Nullable Duration dueAfter) {

    /** A claim whose record is never due for the finisher. */
    public Claim(
            Bytes id,
            UUID owner,
            Bytes fingerprint,
            Bytes audience,
            Label label,
            Duration lease,
            Duration retention,
            boolean needsToken,
            @Nullable Bytes note) {
        this(id, owner, fingerprint, audience, label, lease, retention, needsToken, note, null);
    }

    /** A claim that needs no token and has no note. */
    public Claim(
            Bytes id, UUID owner, Bytes fingerprint, Bytes audience, Label label, Duration lease, Duration retention) {
        this(id, owner, fingerprint, audience, label, lease, retention, false, null);
    }

    /** Long enough to mean never, and short enough for every store's date type. */
    public static final Duration FOREVER = Duration.ofDays(365_000);

    /**
     * A record that waits for the finisher expires this long after it is due, which is never in practice. No other record
     * expires within a century of that time. So a store's index on the expiry lists the due records, in their order.
     */
    public static final Duration KEPT_AFTER_DUE = Duration.ofDays(328_500);

    /** A claim that keeps what the record says about its request. */
    public static Claim like(StoredRecord record, UUID owner, Duration lease, Duration retention) {
        return new Claim(record.id(), owner, record.fingerprint(), record.audience(), record.label(), lease, retention);
    }

    /** What stays of a record whose caller is forgotten. It has a new owner, so that no late write brings a result back. */
    public static Claim erasing(StoredRecord record) {
        Label bare = new Label(record.label().namespace(), record.label().operation(), "", "", "");
        return new Claim(
                record.id(),
                UUID.randomUUID(),
                record.fingerprint(),
                record.audience(),
                bare,
                Duration.ZERO,
                Duration.between(record.readAt(), record.expiresAt()),
                false,
                record.note());
    }

    /** The same claim with no lease. Written to a store, it leaves the record in doubt until it is completed. */
    public Claim lapsed() {
        return new Claim(id, owner, fingerprint, audience, label, Duration.ZERO, retention, needsToken, note, dueAfter);
    }

    public Claim withNote(@Nullable Bytes note) {
        return new Claim(id, owner, fingerprint, audience, label, lease, retention, needsToken, note, dueAfter);
    }

    public Claim withRetention(Duration retention) {
        return new Claim(id, owner, fingerprint, audience, label, lease, retention, needsToken, note, dueAfter);
    }

    public Claim withDueAfter(@Nullable Duration dueAfter) {
        return new Claim(id, owner, fingerprint, audience, label, lease, retention, needsToken, note, dueAfter);
    }

    public Claim withOwner(UUID owner) {
        return new Claim(id, owner, fingerprint, audience, label, lease, retention, needsToken, note, dueAfter);
    }

    /** The same bid for another record. */
    public Claim under(Bytes id) {
        return new Claim(id, owner, fingerprint, audience, label, lease, retention);
    }

    /** How long a running record stays if nothing more is heard of it. */
    public Duration lifetime() {
        return lease.plus(dueAfter == null ? retention : dueAfter.plus(KEPT_AFTER_DUE));
    }
}

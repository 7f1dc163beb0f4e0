package io.idem.spi;

import java.time.Duration;
import java.util.UUID;

/**
 * One attempt's bid for a record.
 *
 * @param owner random for each attempt; every later write checks it
 * @param audience who may see the result; stores keep it without reading it
 * @param lease how long the record counts as running without a renewal
 * @param retention how long the record stays after its completion, or after its lease has lapsed
 * @param needsToken whether the claim must take a token that a {@link TokenStore} holds under this id
 */
public record Claim(
        Bytes id,
        UUID owner,
        Bytes fingerprint,
        Bytes audience,
        Label label,
        Duration lease,
        Duration retention,
        boolean needsToken) {

    /** Long enough to mean never, and short enough for every store's date type. */
    public static final Duration FOREVER = Duration.ofDays(365_000);

    /** A claim that keeps what the record says about its request. */
    public static Claim like(StoredRecord record, UUID owner, Duration lease, Duration retention) {
        return new Claim(
                record.id(), owner, record.fingerprint(), record.audience(), record.label(), lease, retention, false);
    }

    /** The same claim with no lease. Written to a store, it leaves the record in doubt until it is completed. */
    public Claim lapsed() {
        return new Claim(id, owner, fingerprint, audience, label, Duration.ZERO, retention, needsToken);
    }

    /** How long a running record stays if nothing more is heard of it. */
    public Duration lifetime() {
        return lease.plus(retention);
    }
}

package io.idem.internal.hold;

import io.idem.spi.Claim;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Changes how long a stored record stays, and nothing else about it. */
public final class Lifetimes {

    private static final Duration NEARLY_FOREVER = Claim.FOREVER.dividedBy(2);

    private Lifetimes() {}

    public static boolean isForever(StoredRecord record) {
        return record.expiresAt().isAfter(record.readAt().plus(NEARLY_FOREVER));
    }

    /** How long after its lease the record is due for the finisher, or null if it is not. */
    public static @Nullable Duration dueAfter(StoredRecord record) {
        Instant due = record.dueAt();
        return due == null ? null : Duration.between(record.leaseUntil(), due).abs();
    }

    /** A running record is left to its owner. */
    public static void keepForever(IdempotencyStore store, StoredRecord record) {
        if (!isForever(record) && !record.isRunning()) {
            keepFor(store, record, Claim.FOREVER);
        }
    }

    public static void keepFor(IdempotencyStore store, StoredRecord record, Duration retention) {
        Claim terms = Claim.like(record, record.owner(), Duration.ZERO, retention);
        if (record.isDone()) {
            store.complete(terms, record.result());
        } else {
            store.renew(terms);
        }
    }
}

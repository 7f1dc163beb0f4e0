package io.idem.internal.key;

import io.idem.spi.IdempotencyStore;
import org.jspecify.annotations.Nullable;

/**
 * What was known of a reactive call where it was subscribed to. It stands in for the thread's own state wherever one of the
 * call's steps runs.
 *
 * @param store the one that decides, pinned to the call's database
 * @param resent set during the finisher's retry, where the origin stands in for the client's request
 */
public record Origin(
        Sender sender,
        @Nullable String tenant,
        String traceId,
        IdempotencyStore store,
        @Nullable Resent resent) {

    /** What the finisher knows of the request that it sends again. */
    public record Resent(@Nullable String clientKey) {}

    private static final ThreadLocal<@Nullable Origin> CURRENT = new ThreadLocal<>();

    public static @Nullable Origin current() {
        return CURRENT.get();
    }

    /** Returns the one that this thread had. */
    public static @Nullable Origin install(@Nullable Origin origin) {
        Origin before = CURRENT.get();
        CURRENT.set(origin);
        return before;
    }
}

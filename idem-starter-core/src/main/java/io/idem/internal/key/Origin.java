package io.idem.internal.key;

import io.idem.spi.IdempotencyStore;
import org.jspecify.annotations.Nullable;

/**
 * What was known of a reactive call where it was subscribed to. It stands in for the thread's own state wherever one of the
 * call's steps runs.
 *
 * @param store the one that decides, pinned to the call's database
 */
public record Origin(Sender sender, @Nullable String tenant, String traceId, IdempotencyStore store) {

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

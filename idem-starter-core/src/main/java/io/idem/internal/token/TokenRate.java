package io.idem.internal.token;

import io.idem.IdempotencyException.TooManyTokens;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.springframework.util.ConcurrentLruCache;

/** Counts the tokens of each caller on this node, a minute at a time. */
final class TokenRate {

    /** Past this many, the caller that was seen longest ago starts a new minute. */
    private static final int MAX_CALLERS = 50_000;

    private static final long MINUTE = Duration.ofMinutes(1).toNanos();

    private final int maxPerMinute;
    private final LongSupplier nanoTime;
    private final ConcurrentLruCache<String, Window> windows =
            new ConcurrentLruCache<>(MAX_CALLERS, caller -> new Window());

    TokenRate(int maxPerMinute, LongSupplier nanoTime) {
        this.maxPerMinute = maxPerMinute;
        this.nanoTime = nanoTime;
    }

    void count(String caller) {
        windows.get(caller).count(nanoTime.getAsLong(), maxPerMinute);
    }

    private static final class Window {
        private long start;
        private int issued;

        synchronized void count(long now, int max) {
            if (issued == 0 || now - start >= MINUTE) {
                start = now;
                issued = 0;
            }
            if (issued >= max) {
                throw new TooManyTokens(Duration.ofNanos(start + MINUTE - now));
            }
            issued++;
        }
    }
}

package io.idem.internal.config;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps a fault that every call meets from flooding the log. */
public final class Occasionally {

    private static final long PERIOD = Duration.ofSeconds(10).toNanos();

    private final AtomicLong next = new AtomicLong(System.nanoTime());

    /** True at most once in ten seconds. */
    public boolean isDue() {
        long now = System.nanoTime();
        long due = next.get();
        return now - due >= 0 && next.compareAndSet(due, now + PERIOD);
    }
}

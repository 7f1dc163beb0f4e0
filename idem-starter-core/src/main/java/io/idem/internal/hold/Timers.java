package io.idem.internal.hold;

import java.time.Duration;
import java.util.concurrent.Executor;

/** The clock and the threads behind {@link Upkeep}. The simulation replaces them, so that a test decides when time passes. */
public interface Timers extends AutoCloseable {

    /** Like {@link System#nanoTime}. */
    long nanoTime();

    /** Runs a task that does not block, again and again, with this pause between its runs. */
    void repeat(Duration pause, Runnable task);

    /** Runs the renewals of leases. */
    Executor renewers();

    /** Runs the retries of writes that a store did not take. */
    Executor retriers();

    @Override
    void close();
}

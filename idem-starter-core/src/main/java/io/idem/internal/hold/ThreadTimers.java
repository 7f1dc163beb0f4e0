package io.idem.internal.hold;

import io.idem.internal.config.Daemons;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** This JVM's clock, and daemon threads. */
final class ThreadTimers implements Timers {

    /** Enough that the renewals which hang on one dead database leave some threads for the others. They end when idle. */
    private static final int RENEWAL_THREADS = 64;

    private final ScheduledThreadPoolExecutor timer = pool(1, "idem-upkeep-");
    private final ScheduledThreadPoolExecutor renewers = pool(RENEWAL_THREADS, "idem-renewal-");

    /** At most one thread for each database that has writes waiting. They end when idle. */
    private final ExecutorService retriers = Executors.newCachedThreadPool(Daemons.named("idem-backlog-"));

    ThreadTimers() {
        renewers.setKeepAliveTime(1, TimeUnit.MINUTES);
        renewers.allowCoreThreadTimeOut(true);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public void repeat(Duration pause, Runnable task) {
        Daemons.repeat(timer, pause, task);
    }

    @Override
    public Executor renewers() {
        return renewers;
    }

    @Override
    public Executor retriers() {
        return retriers;
    }

    @Override
    public void close() {
        timer.shutdownNow();
        renewers.shutdownNow();
        retriers.shutdownNow();
    }

    private static ScheduledThreadPoolExecutor pool(int threads, String name) {
        return new ScheduledThreadPoolExecutor(threads, Daemons.named(name));
    }
}

package io.idem.internal.config;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** idem's threads never keep a JVM from exiting. */
public final class Daemons {

    private Daemons() {}

    public static ThreadFactory named(String prefix) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory(prefix);
        threads.setDaemon(true);
        return threads;
    }

    /** An executor never runs a periodic task again after it has thrown, were it only for a passing lack of memory. */
    public static void repeat(ScheduledExecutorService timer, Duration pause, Runnable task) {
        Runnable surviving = () -> {
            try {
                task.run();
            } catch (Throwable failure) {
                report(failure);
            }
        };
        var unused = timer.scheduleWithFixedDelay(surviving, pause.toNanos(), pause.toNanos(), TimeUnit.NANOSECONDS);
    }

    private static void report(Throwable failure) {
        try {
            LoggerFactory.getLogger(Daemons.class).error("A background task has failed, and will run again", failure);
        } catch (Throwable evenThat) {
            // Logging needs memory too.
        }
    }
}

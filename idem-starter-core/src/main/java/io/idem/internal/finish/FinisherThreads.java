package io.idem.internal.finish;

import io.idem.internal.config.Daemons;
import io.idem.internal.config.Occasionally;
import io.idem.spi.Bytes;
import io.idem.spi.SearchableStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the {@link Finisher} in the background. One thread looks for due calls, and hands them to a few others at a steady pace. */
public final class FinisherThreads {

    private static final Logger log = LoggerFactory.getLogger(FinisherThreads.class);

    /** All nodes read the same calls. With this many in a random order, two nodes seldom take up the same call at once. */
    private static final int BATCH = 200;

    private static final Duration SHUTDOWN_PATIENCE = Duration.ofSeconds(10);

    /**
     * How hard the finisher works on this node.
     *
     * @param period the time between two looks while nothing is due
     */
    public record Pace(Duration period, int concurrency, int maxPerSecond) {}

    private final Finisher finisher;
    private final Pace pace;
    private final ScheduledExecutorService looker =
            Executors.newSingleThreadScheduledExecutor(Daemons.named("idem-finisher-"));
    private final ExecutorService workers = Executors.newCachedThreadPool(Daemons.named("idem-finishing-"));
    private final Semaphore freeWorkers;
    private final Set<Bytes> underWay = ConcurrentHashMap.newKeySet();
    private final Occasionally outageLog = new Occasionally();

    public FinisherThreads(Finisher finisher, Pace pace) {
        this.finisher = finisher;
        this.pace = pace;
        this.freeWorkers = new Semaphore(pace.concurrency());
    }

    public void start() {
        Daemons.repeat(looker, pace.period(), this::retryAllDue);
    }

    private void retryAllDue() {
        try {
            boolean mayBeMore = true;
            while (mayBeMore) {
                mayBeMore = false;
                // A batch from each database in turn, so that one tenant's backlog does not hold up the others.
                for (SearchableStore store : finisher.stores()) {
                    mayBeMore |= retryBatch(store);
                }
            }
        } catch (InterruptedException | RejectedExecutionException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns whether a retry has begun. */
    private boolean retryBatch(SearchableStore store) throws InterruptedException {
        boolean begun = false;
        try {
            List<Bytes> due = new ArrayList<>(finisher.findDue(store, BATCH));
            Collections.shuffle(due);
            for (Bytes id : due) {
                begun |= !underWay.contains(id) && begin(store, id);
            }
        } catch (RuntimeException e) {
            if (Thread.currentThread().isInterrupted() || workers.isShutdown()) {
                throw new InterruptedException();
            }
            if (outageLog.isDue()) {
                log.warn("The finisher cannot read the open calls, and keeps trying", e);
            }
        }
        return begun;
    }

    private boolean begin(SearchableStore store, Bytes id) throws InterruptedException {
        // Only this thread takes permits, so the worker that it has waited for is still free below.
        freeWorkers.acquire();
        freeWorkers.release();
        Runnable retry = finisher.retryIfDue(store, id).orElse(null);
        if (retry == null) {
            return false;
        }
        freeWorkers.acquire();
        underWay.add(id);
        workers.execute(() -> run(id, retry));
        // After an outage many calls are due at once, and the provider that has just come back must not get them all at
        // once.
        TimeUnit.NANOSECONDS.sleep(TimeUnit.SECONDS.toNanos(1) / pace.maxPerSecond());
        return true;
    }

    private void run(Bytes id, Runnable retry) {
        try {
            retry.run();
        } catch (RuntimeException e) {
            log.debug("The finisher could not put record {} off, so it is due again at once", id.hex(), e);
        } finally {
            underWay.remove(id);
            freeWorkers.release();
        }
    }

    /** Starts no further retry, and waits for those that run. They are not interrupted, since that would leave them in doubt. */
    public void stop() {
        looker.shutdownNow();
        workers.shutdown();
        try {
            if (!workers.awaitTermination(SHUTDOWN_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)) {
                log.warn(
                        "Stopping while the finisher still runs {} calls. Another node will take them up.",
                        underWay.size());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}

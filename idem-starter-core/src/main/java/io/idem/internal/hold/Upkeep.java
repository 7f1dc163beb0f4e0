package io.idem.internal.hold;

import io.idem.internal.store.Backlog;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;

/** The background work: renewing leases, and retrying the writes that a store did not take. */
public final class Upkeep implements SmartLifecycle, AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Upkeep.class);

    private static final Duration LONGEST_SWEEP_PERIOD = Duration.ofMillis(100);
    private static final Duration RETRY_PERIOD = Duration.ofMillis(500);
    private static final Duration SHUTDOWN_PATIENCE = Duration.ofSeconds(10);

    private final Duration lease;
    private final Backlog backlog;
    private final Backlog cacheCleanUps = new Backlog();

    /** By number, and not by identity, so that a simulation sweeps them in the same order each time. */
    private final Map<Long, Renewal> renewals = new ConcurrentHashMap<>();

    private final AtomicLong renewalCount = new AtomicLong();
    private final Timers timers;
    private volatile boolean running;

    public Upkeep(Duration lease, Backlog backlog) {
        this(lease, backlog, new ThreadTimers());
    }

    public Upkeep(Duration lease, Backlog backlog, Timers timers) {
        this.backlog = backlog;
        this.lease = lease;
        this.timers = timers;
        // One sweep for all leases, so that a short call costs no timer.
        Duration sweepPeriod = Collections.min(List.of(lease.dividedBy(12), LONGEST_SWEEP_PERIOD));
        timers.repeat(sweepPeriod, () -> renewals.values().forEach(Renewal::startIfDue));
        timers.repeat(RETRY_PERIOD, () -> backlog.retry(timers.retriers()));
        timers.repeat(RETRY_PERIOD, () -> cacheCleanUps.retry(timers.retriers()));
    }

    public Duration lease() {
        return lease;
    }

    Backlog backlog() {
        return backlog;
    }

    /** Claims left in a failing Redis. They have a backlog of their own, so that they crowd out no completion. */
    Backlog cacheCleanUps() {
        return cacheCleanUps;
    }

    /** Runs the step every third of a lease, until it returns false or the renewal is stopped. */
    Renewal keepRenewing(BooleanSupplier step) {
        return keepRenewing(lease, step);
    }

    /** The same, with a first run no later than this. */
    Renewal keepRenewing(Duration first, BooleanSupplier step) {
        Renewal renewal = new Renewal(step);
        renewal.due = timers.nanoTime() + Math.min(first.toNanos(), lease.toNanos() / 3);
        renewals.put(renewal.number, renewal);
        return renewal;
    }

    final class Renewal {

        private final Long number = renewalCount.incrementAndGet();
        private final BooleanSupplier step;
        private volatile long due;
        private volatile boolean underWay;
        private volatile @Nullable Long end;

        private Renewal(BooleanSupplier step) {
            this.step = step;
        }

        void stop() {
            renewals.remove(number);
        }

        void stopAfter(int leases) {
            end = timers.nanoTime() + lease.toNanos() * leases;
        }

        private void startIfDue() {
            Long last = end;
            if (last != null && timers.nanoTime() - last >= 0) {
                stop();
            } else if (!underWay && timers.nanoTime() - due >= 0) {
                underWay = true;
                try {
                    timers.renewers().execute(this::renew);
                } catch (RuntimeException | Error noThread) {
                    underWay = false;
                    throw noThread;
                }
            }
        }

        private void renew() {
            try {
                long next = nextDue();
                if (renewals.containsKey(number) && !step.getAsBoolean()) {
                    stop();
                }
                due = next;
            } catch (RuntimeException e) {
                log.debug("A lease was not renewed; the next sweep tries again", e);
            } finally {
                underWay = false;
            }
        }

        private long nextDue() {
            return timers.nanoTime() + lease.toNanos() / 3;
        }
    }

    @Override
    public void start() {
        running = true;
    }

    /** Renewals go on until {@link #close}, for calls that are still running. */
    @Override
    public void stop() {
        running = false;
        try {
            backlog.drain(timers.retriers(), SHUTDOWN_PATIENCE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (backlog.size() > 0) {
            log.error(
                    "Stopping with {} writes that the store did not take. Their calls will be in doubt",
                    backlog.size());
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Stops after web servers, listeners and executors, and before Redis's connection factory in phase 0. */
    @Override
    public int getPhase() {
        return 1;
    }

    @Override
    public void close() {
        timers.close();
    }
}

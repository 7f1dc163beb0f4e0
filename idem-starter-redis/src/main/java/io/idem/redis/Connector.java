package io.idem.redis;

import io.idem.IdempotencySetupException;
import io.idem.internal.config.Daemons;
import io.idem.spi.StoreException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the link to Redis. It is dropped at the first failure and replaced in the background, so callers learn at once
 * that Redis is away, and use it again as soon as it is back.
 */
final class Connector implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Connector.class);
    private static final Duration PAUSE = Duration.ofMillis(250);

    /** A try on a frozen server hangs for the client's whole time-out, while its replica may have taken over. */
    private static final Duration TRY_PATIENCE = Duration.ofSeconds(3);

    /** The first try also loads the client's classes, and is the one whose check can stop the application's start. */
    private static final Duration FIRST_TRY_PATIENCE = Duration.ofSeconds(10);

    /** A server that takes connections and refuses writes would otherwise get a new connection for each call. */
    private static final Duration SHORTEST_LIFE = Duration.ofSeconds(1);

    private final Supplier<Link> opener;
    private final Inspection inspection;
    private final Duration timeout;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Daemons.named("idem-redis-"));
    private final ExecutorService openers = Executors.newCachedThreadPool(Daemons.named("idem-redis-connection-"));
    private final AtomicReference<@Nullable Link> current = new AtomicReference<>();

    /** The try that is under way or about to be, or else the last one. */
    private volatile CompletableFuture<Link> attempt = new CompletableFuture<>();

    private volatile String reported = "";
    private volatile long connectedAt = System.nanoTime() - SHORTEST_LIFE.toNanos();

    Connector(Supplier<Link> opener, Inspection inspection, Duration timeout) {
        this.opener = opener;
        this.inspection = inspection;
        this.timeout = timeout;
    }

    /** Makes the first try, and returns its failure. */
    @Nullable
    Throwable start() {
        Throwable failure = tryOnce(FIRST_TRY_PATIENCE);
        Daemons.repeat(timer, PAUSE, this::keepUp);
        return failure;
    }

    boolean isConnected() {
        return current.get() != null;
    }

    /** Returns the link, waiting for a try that is under way. */
    Link link() {
        Link link = current.get();
        try {
            return link != null ? link : attempt.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException | TimeoutException | InterruptedException e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw StoreException.notApplied("Redis is not in use. " + reported, null);
        }
    }

    void drop(Link link, Throwable reason) {
        synchronized (this) {
            if (!current.compareAndSet(link, null)) {
                return;
            }
            attempt = new CompletableFuture<>();
        }
        report(reason);
        // Commands that are under way may still get their replies.
        CompletableFuture.delayedExecutor(timeout.toNanos(), TimeUnit.NANOSECONDS, Runnable::run)
                .execute(link::close);
    }

    /** A policy can change, and a replica can come or go, under a connection that stays. */
    private void keepUp() {
        Link link = current.get();
        if (link != null && inspection.alone()) {
            try {
                inspection.check(link);
            } catch (RuntimeException e) {
                drop(link, e);
            }
        } else if (link == null && System.nanoTime() - connectedAt >= SHORTEST_LIFE.toNanos()) {
            Throwable failure = tryOnce(TRY_PATIENCE);
            if (failure != null) {
                report(failure);
            }
        }
    }

    /** One line for each kind of trouble, however long it lasts. */
    void report(Throwable failure) {
        String refusal = Replies.refusalIn(failure);
        boolean unsafe = failure instanceof IdempotencySetupException;
        String trouble = unsafe
                ? "Redis answers, but idem will not use it. " + failure.getMessage()
                : refusal != null ? "Redis refuses idem, which keeps trying: " + refusal : "It does not answer.";
        if (trouble.equals(reported)) {
            return;
        }
        reported = trouble;
        if (unsafe) {
            log.error(trouble);
        } else if (refusal != null) {
            log.warn(trouble);
        } else {
            log.warn("Redis cannot be used now; idem keeps trying: {}", failure.getMessage());
        }
    }

    private @Nullable Throwable tryOnce(Duration patience) {
        CompletableFuture<Link> result = attempt.isDone() ? new CompletableFuture<>() : attempt;
        attempt = result;
        CompletableFuture<Link> opening = CompletableFuture.supplyAsync(this::openChecked, openers);
        try {
            adopt(opening.get(patience.toNanos(), TimeUnit.NANOSECONDS));
            return null;
        } catch (ExecutionException | TimeoutException | InterruptedException e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            Throwable failure = Objects.requireNonNullElse(e.getCause(), e);
            result.completeExceptionally(failure);
            // Behind a frozen Sentinel every try is late.
            var unused = opening.thenAccept(this::adopt);
            return failure;
        }
    }

    private synchronized void adopt(Link link) {
        if (!timer.isShutdown() && current.compareAndSet(null, link)) {
            connectedAt = System.nanoTime();
            if (!reported.isEmpty()) {
                reported = "";
                log.info("Redis answers again");
            }
        } else {
            link.close();
        }
        Link inUse = current.get();
        if (inUse != null) {
            attempt.complete(inUse);
        }
    }

    private Link openChecked() {
        Link link = opener.get();
        try {
            inspection.check(link);
            return link;
        } catch (RuntimeException e) {
            link.close();
            throw e;
        }
    }

    @Override
    public synchronized void close() {
        timer.shutdownNow();
        openers.shutdownNow();
        Link link = current.getAndSet(null);
        if (link != null) {
            link.close();
        }
    }
}

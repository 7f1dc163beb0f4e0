package io.idem.redis;

import io.idem.IdempotencySetupException;
import io.idem.internal.config.Daemons;
import io.idem.spi.StoreException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a connection of idem's own, made by the application's client. The shared one queues commands without bound while
 * Redis is away, and backs off for up to half a minute. This one is dropped at the first failure and replaced in the
 * background, so callers learn at once that Redis is away, and use it again as soon as it is back.
 */
final class Connector implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Connector.class);

    private static final Duration RETRY_PAUSE = Duration.ofMillis(250);

    /** A try on a frozen server hangs for the client's whole time-out, while its replica may have taken over. */
    private static final Duration TRY_PATIENCE = Duration.ofSeconds(3);

    /** The first try also loads the client's classes, and is the one whose check can stop the application's start. */
    private static final Duration FIRST_TRY_PATIENCE = Duration.ofSeconds(10);

    private static final Duration SHORT_LIFE = Duration.ofSeconds(1);

    private final Supplier<Link> opener;
    private final Consumer<Link> check;
    private final Duration grace;
    private final ExecutorService threads = Executors.newCachedThreadPool(Daemons.named("idem-redis-"));
    private final AtomicReference<@Nullable Link> current = new AtomicReference<>();

    private volatile long connectedAt = System.nanoTime() - SHORT_LIFE.toNanos();

    /** The try that is under way, or the last one. */
    private volatile CompletableFuture<Link> attempt = new CompletableFuture<>();

    /**
     * @param check throws if the server cannot be used
     * @param grace how long commands on a dropped connection may still get their replies
     */
    Connector(Supplier<Link> opener, Consumer<Link> check, Duration grace) {
        this.opener = opener;
        this.check = check;
        this.grace = grace;
    }

    /** Makes the first try. An absent server does not stop the application's start; an unsafe one does. */
    void start() throws InterruptedException {
        Throwable failure = tryOnce(FIRST_TRY_PATIENCE);
        if (failure instanceof IdempotencySetupException unsafe) {
            throw unsafe;
        }
        if (failure != null) {
            log.warn("Redis does not answer; idem keeps trying: {}", failure.toString());
            threads.execute(this::reconnect);
        }
    }

    boolean isConnected() {
        return current.get() != null;
    }

    /** Returns the connection, waiting so long for a try that is under way. */
    Link link(Duration patience) throws InterruptedException {
        Link link = current.get();
        try {
            return link != null ? link : attempt.get(patience.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException | TimeoutException e) {
            throw StoreException.notApplied("There is no connection to Redis", e);
        }
    }

    void drop(Link link, Throwable reason) {
        synchronized (this) {
            if (!current.compareAndSet(link, null)) {
                return;
            }
            attempt = new CompletableFuture<>();
            threads.execute(this::reconnect);
        }
        log.warn("Redis has stopped answering; idem keeps trying: {}", reason.toString());
        CompletableFuture.delayedExecutor(grace.toNanos(), TimeUnit.NANOSECONDS, Runnable::run)
                .execute(link::close);
    }

    private void reconnect() {
        try {
            // A server that takes connections and refuses writes would otherwise get a new connection for each call.
            if (System.nanoTime() - connectedAt < SHORT_LIFE.toNanos()) {
                Thread.sleep(SHORT_LIFE.toMillis());
            }
            boolean reported = false;
            for (Throwable failure = tryOnce(TRY_PATIENCE); failure != null; failure = tryOnce(TRY_PATIENCE)) {
                if (failure instanceof IdempotencySetupException && !reported) {
                    log.error("Redis answers, but idem will not use it. {}", failure.getMessage());
                    reported = true;
                }
                Thread.sleep(RETRY_PAUSE.toMillis());
            }
            log.info("Redis answers again");
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private @Nullable Throwable tryOnce(Duration patience) throws InterruptedException {
        CompletableFuture<Link> result = attempt.isDone() ? new CompletableFuture<>() : attempt;
        attempt = result;
        CompletableFuture<Link> opening = CompletableFuture.supplyAsync(this::openChecked, threads);
        try {
            Link link = opening.get(patience.toNanos(), TimeUnit.NANOSECONDS);
            synchronized (this) {
                connectedAt = System.nanoTime();
                current.set(link);
                result.complete(link);
            }
            return null;
        } catch (ExecutionException | TimeoutException e) {
            Throwable failure = e.getCause() != null ? e.getCause() : e;
            result.completeExceptionally(failure);
            var unused = opening.thenAccept(Link::close);
            return failure;
        }
    }

    private Link openChecked() {
        Link link = opener.get();
        try {
            check.accept(link);
            return link;
        } catch (RuntimeException e) {
            link.close();
            throw e;
        }
    }

    @Override
    public synchronized void close() {
        threads.shutdownNow();
        Link link = current.getAndSet(null);
        if (link != null) {
            link.close();
        }
    }
}

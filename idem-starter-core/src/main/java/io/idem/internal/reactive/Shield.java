package io.idem.internal.reactive;

import io.idem.IdempotencyException;
import io.idem.internal.rules.Unattended;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Keeps work going when its subscriber cancels. Reactor cancels when a client leaves, which is just when that client
 * retries: its call must end as it would have, and leave an answer. A call whose method has not begun has nothing to
 * finish, and is dropped, so that an overloaded node does not work through a queue that nobody waits for.
 */
public final class Shield implements SmartLifecycle {

    private static final Object NO_CALLER = new Object();

    private final Duration patience;
    private final Set<Shielded> running = ConcurrentHashMap.newKeySet();
    private volatile boolean started;

    /** The patience is how long work goes on with nobody waiting for it. */
    public Shield(Duration patience) {
        this.patience = patience;
    }

    /** One piece of shielded work, as the context shows it to the work inside. */
    static final class Shielded {

        /** Completes when its subscriber, or one further out, has cancelled. */
        final CompletableFuture<Void> deserted;

        final @Nullable Shielded outer;
        final CompletableFuture<Void> ended = new CompletableFuture<>();

        /** Completes when a call inside it has been dropped. */
        private final CompletableFuture<Void> dropped = new CompletableFuture<>();

        /** Whether a guarded method has begun inside it. All further calls there are a part of what must be finished. */
        private volatile boolean begun;

        Shielded(CompletableFuture<Void> cancelled, @Nullable Shielded outer) {
            this.outer = outer;
            this.deserted = outer == null ? cancelled : cancelled.acceptEither(outer.deserted, none -> {});
        }

        /** Throws if nobody waits for the call, and no method has begun. */
        void dropIfDeserted() {
            if (deserted.isDone() && !hasBegun()) {
                throw new Dropped();
            }
        }

        /** From here on, the call is not dropped. */
        void begin() {
            begun = true;
            if (outer != null) {
                outer.begin();
            }
        }

        private boolean hasBegun() {
            return begun || (outer != null && outer.hasBegun());
        }
    }

    /** Ends a call as any failure before its method does. */
    private static final class Dropped extends RuntimeException {
        private static final long serialVersionUID = 1;

        Dropped() {
            super("The caller left before the method began", null, false, false);
        }
    }

    /** With {@code isCall}, the work takes its turn in the subscriber's transactions, which end only after it has. */
    public <T> Mono<T> around(Mono<T> work, boolean isCall) {
        return Mono.create(sink -> {
            ContextView context = sink.contextView();
            CompletableFuture<Void> cancelled = new CompletableFuture<>();
            Shielded own = new Shielded(cancelled, context.getOrDefault(Shielded.class, null));
            List<FollowedConnection> held = isCall ? FollowedConnection.in(context) : List.of();
            running.add(own);
            sink.onCancel(() -> cancelled.complete(null));
            // One that is cancelled before its turn has not begun.
            Mono<T> inTurn = held.isEmpty()
                    ? work
                    : FollowedConnection.turnOf(own, held)
                            .then(Mono.defer(() -> cancelled.isDone() ? Mono.empty() : work));
            new EndSubscriber<T>(Context.of(context).put(Shielded.class, own), (value, failure) -> {
                        running.remove(own);
                        own.ended.complete(null);
                        boolean dropped = failure instanceof Dropped;
                        if (dropped && !cancelled.isDone() && own.outer != null) {
                            // The request around the call then cancels this subscriber.
                            own.outer.dropped.complete(null);
                        }
                        if (failure == null || !cancelled.isDone()) {
                            EndSubscriber.signal(sink, value, failure);
                        } else if (!dropped && !(failure instanceof IdempotencyException)) {
                            LoggerFactory.getLogger(Shield.class)
                                    .warn("A guarded call has failed after its caller had left", failure);
                        }
                    })
                    .await(inTurn);
        });
    }

    /** Inside shielded work: cancels this part as soon as nobody waits for it, and ends as the other {@code Mono} does. */
    public static Mono<Void> untilDeserted(Mono<Void> part, Supplier<Mono<Void>> otherwise) {
        return Race.of(part, context -> context.get(Shielded.class).deserted, otherwise);
    }

    /**
     * Inside shielded work: cancels this part when a call in it is dropped. Advice and exception handlers so see a client
     * that has left, as they would without idem, and no failure.
     */
    public static Mono<Void> untilDropped(Mono<Void> part) {
        return Race.of(part, context -> context.get(Shielded.class).dropped, Mono::empty);
    }

    /** Inside shielded work: cancels this part, and fails, when it has been deserted for too long. */
    public <T> Mono<T> limit(Mono<T> part) {
        return Race.of(
                part,
                context -> context.hasKey(NO_CALLER)
                        ? CompletableFuture.completedFuture(null)
                        : context.get(Shielded.class).deserted,
                // Not a TimeoutException: that is checked, and its transaction would commit.
                () -> Mono.delay(patience).then(Mono.error(Unattended::new)));
    }

    /** For the finisher's retry. It has no caller who could leave, so its time is limited from the start. */
    static Context withoutCaller(Context context) {
        return context.put(NO_CALLER, true);
    }

    @Override
    public void start() {
        started = true;
    }

    /** A server waits only for requests whose clients are still there. Spring limits how long this may take. */
    @Override
    public void stop(Runnable whenStopped) {
        stop();
        var unused = CompletableFuture.allOf(
                        running.stream().map(work -> work.ended).toArray(CompletableFuture<?>[]::new))
                .thenRun(whenStopped);
    }

    @Override
    public void stop() {
        started = false;
    }

    @Override
    public boolean isRunning() {
        return started;
    }

    /** After the server's graceful shutdown, and before its event loops end. */
    @Override
    public int getPhase() {
        return DEFAULT_PHASE - 1536;
    }
}

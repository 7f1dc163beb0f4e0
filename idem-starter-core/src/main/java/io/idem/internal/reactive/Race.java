package io.idem.internal.reactive;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.util.context.ContextView;

/**
 * Like {@link Mono#firstWithSignal}, for an alternative that starts only after a rare event, such as a client's leaving. Until that
 * event, the alternative costs nothing.
 */
final class Race<T> {

    private final MonoSink<T> sink;
    private final EndSubscriber<T> ofPart;
    private final EndSubscriber<T> ofAlternative;
    private final AtomicBoolean isOver = new AtomicBoolean();

    private Race(MonoSink<T> sink) {
        this.sink = sink;
        this.ofPart = new EndSubscriber<>(sink.contextView(), this::finish);
        this.ofAlternative = new EndSubscriber<>(sink.contextView(), this::finish);
    }

    /** Ends as the part does or as the alternative does, whichever ends first. The other of the two is cancelled. */
    static <T> Mono<T> of(
            Mono<T> part, Function<ContextView, CompletableFuture<?>> event, Supplier<Mono<T>> alternative) {
        return Mono.create(sink -> {
            Race<T> race = new Race<>(sink);
            sink.onCancel(race::stop);
            var unused = event.apply(sink.contextView()).thenRun(() -> race.start(race.ofAlternative, alternative));
            race.start(race.ofPart, () -> part);
        });
    }

    private void start(EndSubscriber<T> end, Supplier<Mono<T>> runner) {
        if (!isOver.get()) {
            end.await(runner.get());
        }
    }

    private void finish(@Nullable T value, @Nullable Throwable failure) {
        if (stop()) {
            EndSubscriber.signal(sink, value, failure);
        }
    }

    /** Returns false if the race was over already. */
    private boolean stop() {
        boolean wasOpen = isOver.compareAndSet(false, true);
        ofPart.dispose();
        ofAlternative.dispose();
        return wasOpen;
    }
}

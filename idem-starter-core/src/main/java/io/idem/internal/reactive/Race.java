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
 * Like {@link Mono#firstWithSignal}, for a rival that starts only after a rare event, such as a client's leaving. Until that
 * event, the rival costs nothing.
 */
final class Race<T> {

    private final MonoSink<T> sink;
    private final End<T> ofPart;
    private final End<T> ofRival;
    private final AtomicBoolean isOver = new AtomicBoolean();

    private Race(MonoSink<T> sink) {
        this.sink = sink;
        this.ofPart = new End<>(sink.contextView(), this::finish);
        this.ofRival = new End<>(sink.contextView(), this::finish);
    }

    /** Ends as the part does or as the rival does, whichever ends first. The other of the two is cancelled. */
    static <T> Mono<T> of(Mono<T> part, Function<ContextView, CompletableFuture<?>> event, Supplier<Mono<T>> rival) {
        return Mono.create(sink -> {
            Race<T> race = new Race<>(sink);
            sink.onCancel(race::stop);
            var unused = event.apply(sink.contextView()).thenRun(() -> race.start(race.ofRival, rival));
            race.start(race.ofPart, () -> part);
        });
    }

    private void start(End<T> end, Supplier<Mono<T>> runner) {
        if (!isOver.get()) {
            end.await(runner.get());
        }
    }

    private void finish(@Nullable T value, @Nullable Throwable failure) {
        if (stop()) {
            End.signal(sink, value, failure);
        }
    }

    /** Returns false if the race was over already. */
    private boolean stop() {
        boolean wasOpen = isOver.compareAndSet(false, true);
        ofPart.dispose();
        ofRival.dispose();
        return wasOpen;
    }
}

package io.idem.internal.reactive;

import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.MonoSink;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A subscriber that waits for the end of a {@code Mono}, and then passes on its value or its failure. Every operator costs
 * each call some microseconds, and this one subscriber does the work of several operators.
 */
final class EndSubscriber<T> extends BaseSubscriber<T> {

    private final Context context;
    private final BiConsumer<@Nullable T, @Nullable Throwable> listener;
    private @Nullable T value;

    EndSubscriber(ContextView context, BiConsumer<@Nullable T, @Nullable Throwable> listener) {
        this.context = Context.of(context);
        this.listener = listener;
    }

    static <T> void signal(MonoSink<T> sink, @Nullable T value, @Nullable Throwable failure) {
        if (failure != null) {
            sink.error(failure);
        } else {
            sink.success(value);
        }
    }

    /** A plain publisher, because Reactor applies its hooks only to such a subscription. */
    void await(Publisher<? extends T> source) {
        source.subscribe(this);
    }

    @Override
    public Context currentContext() {
        return context;
    }

    @Override
    protected void hookOnNext(T next) {
        value = next;
    }

    @Override
    protected void hookOnComplete() {
        listener.accept(value, null);
    }

    @Override
    protected void hookOnError(Throwable failure) {
        listener.accept(null, failure);
    }
}

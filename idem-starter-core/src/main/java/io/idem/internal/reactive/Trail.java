package io.idem.internal.reactive;

import io.idem.internal.effect.CallStack;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.effect.Frame;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import org.springframework.util.ObjectUtils;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Tells a watcher whose work a subscription is that has no context: one that a call's chain makes with {@code block} or
 * {@code toFuture}. The chain leaves its call on each thread that idem sees it run on, and schedulers carry that along.
 */
public final class Trail {

    /** The key of a WebFlux request in a subscriber's context. A chain that has one is that request's, and no other call's. */
    public static final Object REQUEST = new Object();

    @SuppressWarnings("ThreadLocalUsage") // Each application has its own.
    private final ThreadLocal<@Nullable Frame> here = new ThreadLocal<>();

    private final CallStack calls;

    Trail(CallStack calls) {
        this.calls = calls;
    }

    public void followSchedulers() {
        Schedulers.onScheduleHook(hookName(), task -> {
            Frame frame = here.get();
            return frame == null ? task : () -> on(frame, task);
        });
    }

    public void stopFollowing() {
        Schedulers.resetOnScheduleHook(hookName());
    }

    /** The call whose effects this subscriber's are. A chain with a context of its own may only be passing through this thread. */
    public @Nullable Frame frameOf(ContextView context) {
        Frame frame = context.getOrDefault(calls, null);
        if (frame != null || context.hasKey(REQUEST)) {
            return frame;
        }
        frame = here.get();
        return frame == null || frame.run().hasEnded() ? null : frame;
    }

    /** While a signal of the source passes through a thread, subscriptions that are made on that thread belong to the frame. */
    public <T> Mono<T> runAsPartOf(Mono<T> source, @Nullable EffectFrame frame) {
        return frame == null
                ? source
                : Mono.fromDirect(
                        subscriber -> subscribe(source, Frame.behind(frame), Operators.toCoreSubscriber(subscriber)));
    }

    public <T> Flux<T> runAsPartOf(Flux<T> source, @Nullable EffectFrame frame) {
        return frame == null
                ? source
                : Flux.from(
                        subscriber -> subscribe(source, Frame.behind(frame), Operators.toCoreSubscriber(subscriber)));
    }

    private <T> void subscribe(Publisher<T> source, Frame frame, CoreSubscriber<? super T> subscriber) {
        on(frame, () -> source.subscribe(new Signals<>(frame, subscriber)));
    }

    private void on(Frame frame, Runnable work) {
        Frame before = here.get();
        here.set(frame);
        try {
            work.run();
        } finally {
            here.set(before);
        }
    }

    private String hookName() {
        return ObjectUtils.identityToString(this);
    }

    private final class Signals<T> implements CoreSubscriber<T> {

        private final Frame frame;
        private final CoreSubscriber<? super T> actual;

        Signals(Frame frame, CoreSubscriber<? super T> actual) {
            this.frame = frame;
            this.actual = actual;
        }

        @Override
        public Context currentContext() {
            return actual.currentContext();
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            // A plain one, so that no operator fuses with the source, past this.
            actual.onSubscribe(new Subscription() {
                @Override
                public void request(long count) {
                    on(frame, () -> subscription.request(count));
                }

                @Override
                public void cancel() {
                    subscription.cancel();
                }
            });
        }

        @Override
        public void onNext(T value) {
            on(frame, () -> actual.onNext(value));
        }

        @Override
        public void onError(Throwable failure) {
            on(frame, () -> actual.onError(failure));
        }

        @Override
        public void onComplete() {
            on(frame, actual::onComplete);
        }
    }
}

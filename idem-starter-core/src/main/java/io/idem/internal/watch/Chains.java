package io.idem.internal.watch;

import io.idem.internal.effect.EffectFrame;
import io.idem.internal.reactive.Trail;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.ObjectUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Follows a call along the Reactor chains that it subscribes to. */
public final class Chains {

    /** Marks a connection factory that is watched. */
    public interface WatchedFactory {}

    private static final String BLOCKING_CALL = "io.idem.blockingCall";

    private final EffectFrame.Source calls;

    Chains(EffectFrame.Source calls) {
        this.calls = calls;
    }

    /**
     * After {@code flatMap} or a delayed retry, a chain continues on another thread, so the call travels in the chain's context.
     * Reactor's hook applies to the whole JVM, so the hook leaves alone any subscription outside a guarded call.
     */
    void follow() {
        Hooks.onLastOperator(hookName(), publisher -> {
            EffectFrame frame = calls.top();
            return frame == null
                    ? publisher
                    : withContext(
                            publisher,
                            context -> context.hasKey(calls)
                                    ? context
                                    : context.put(calls, frame).put(BLOCKING_CALL, true));
        });
    }

    /** Whether a blocking call has subscribed to the chain. Otherwise the chain is part of a reactive call. */
    static boolean isOfBlockingCall(ContextView context) {
        return context.hasKey(BLOCKING_CALL);
    }

    void stopFollowing() {
        Hooks.resetOnLastOperator(hookName());
    }

    /** A {@code Mono} or {@code Flux} does its work after the method that made it has returned. */
    @Nullable
    Object harmlessIfDeferred(@Nullable Object returned, Supplier<Trail> trail) {
        if (returned instanceof Mono<?> mono) {
            return harmless(Flux.from(mono), trail.get()).singleOrEmpty();
        }
        return returned instanceof Flux<?> flux ? harmless(flux, trail.get()) : returned;
    }

    private <T> Flux<T> harmless(Flux<T> work, Trail trail) {
        return Flux.deferContextual(context -> {
            EffectFrame frame = trail.frameOf(context);
            return frame == null
                    ? work
                    : trail.runAsPartOf(
                            trail.runAsPartOf(work, frame.harmless())
                                    .doOnError(frame::accountFor)
                                    .contextWrite(Context.of(calls, frame.harmless())),
                            frame);
        });
    }

    public static <T> Publisher<T> withContext(Publisher<T> publisher, Function<Context, Context> change) {
        if (publisher instanceof Mono<T> mono) {
            return mono.contextWrite(change);
        }
        return publisher instanceof Flux<T> flux ? flux.contextWrite(change) : publisher;
    }

    private String hookName() {
        return ObjectUtils.identityToString(calls);
    }
}

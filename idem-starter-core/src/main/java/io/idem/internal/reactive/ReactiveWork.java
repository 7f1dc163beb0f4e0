package io.idem.internal.reactive;

import io.idem.internal.effect.Effect;
import io.idem.internal.effect.Frame;
import io.idem.internal.work.Body;
import io.idem.internal.work.WorkPhases;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Takes the {@link WorkPhases} of a call or a step along a chain. It holds no thread while the application's work runs. */
final class ReactiveWork {

    private static final Effect.Name UNSEEN = new Effect.Name("work of a blocking client or data source", "");

    private final WorkPhases phases;
    private final ReactiveReturnType returnType;
    private final Workers workers;
    private final Shield shield;

    /** Set for a handler under WebFlux. */
    private final @Nullable RenderingCapture rendering;

    private volatile @Nullable Object result;

    ReactiveWork(
            WorkPhases phases,
            @Nullable RenderingCapture rendering,
            ReactiveReturnType returnType,
            Workers workers,
            Shield shield) {
        this.phases = phases;
        this.rendering = rendering;
        this.returnType = returnType;
        this.workers = workers;
        this.shield = shield;
    }

    /** Subscribe in the run's frame. It ends on a thread that may block. */
    Mono<Void> around(Body body) {
        return around(body, () -> false);
    }

    /** @param mayStay says whether the phase after a work that has not failed can stay on the thread where that work has ended */
    Mono<Void> around(Body body, BooleanSupplier mayStay) {
        return Mono.deferContextual(context -> workers.callAfter(
                shield.limit(work(body, Objects.requireNonNull(workers.frameIn(context)))),
                failure -> failure == null && mayStay.getAsBoolean() ? null : Workers.Line.ENDING,
                (value, failure) -> end(value == null ? null : value.orElse(null), failure)));
    }

    /** What the work has given, once {@link #around} has completed. */
    @Nullable
    Object result() {
        return result;
    }

    private Mono<Optional<Object>> work(Body body, Frame frame) {
        Mono<Optional<Object>> work = phases.recoveryToAsk() instanceof ReactiveRecovery recovery
                ? workers.trail
                        .runAsPartOf(recovery.find(), frame)
                        .switchIfEmpty(start(body, frame, Workers.Line.ENDING))
                : start(body, frame, null);
        RenderingCapture handlers = rendering;
        return handlers == null
                ? work
                : work.flatMap(value -> handlers.render(value.orElse(null)).thenReturn(value));
    }

    private @Nullable Void end(@Nullable Object value, @Nullable Throwable failure) throws Throwable {
        if (failure != null) {
            phases.threw(failure);
            throw failure;
        }
        result = value;
        phases.returned(result);
        return null;
    }

    private Mono<Optional<Object>> start(Body body, Frame frame, Workers.@Nullable Line line) {
        return workers.call(line, () -> {
                    phases.beforeWork();
                    if (mayActUnseen()) {
                        frame.run().beforeEffect(UNSEEN);
                        frame.noteUnfollowed();
                    }
                    return workers.trail.runAsPartOf(returnType.gather(body.run()), frame);
                })
                .flatMap(Mono::singleOptional);
    }

    private boolean mayActUnseen() {
        boolean threadBound = workers.calls.hasThreadBoundWatchers();
        return rendering == null ? threadBound : rendering.mayActUnseen(threadBound);
    }
}

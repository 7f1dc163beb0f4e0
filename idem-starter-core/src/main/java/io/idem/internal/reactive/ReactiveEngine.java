package io.idem.internal.reactive;

import io.idem.internal.effect.Frame;
import io.idem.internal.engine.Attempts;
import io.idem.internal.engine.Engine;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.observation.CallListener;
import io.idem.internal.step.Step;
import io.idem.internal.step.StepRunner;
import io.idem.internal.work.Body;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContextManager;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Runs a reactive call once. It decides nothing itself: it takes the {@link Engine}'s phases without holding a thread between them. */
public record ReactiveEngine(Engine engine, StepRunner steps, Workers workers, Shield shield) {

    /** Where Micrometer keeps the current observation in a context. */
    private static final String OBSERVATION = "micrometer.observation";

    /**
     * Each subscription is a call, which gets the first answer or a refusal.
     *
     * @param line where it starts; null for the subscriber's thread, if that may block
     */
    public Mono<Engine.Answer> run(
            String operation,
            Supplier<GuardedCall> preparation,
            ReactiveReturnType returnType,
            Workers.@Nullable Line line) {
        return shielded(
                Mono.deferContextual(context -> {
                    CallListener.Span span = CallListener.startAllDetached(
                            engine.listeners, operation, context.getOrDefault(OBSERVATION, null));
                    AtomicReference<@Nullable Attempts> made = new AtomicReference<>();
                    return answerOf(line, returnType, () -> {
                                made.set(engine.attemptsAt(operation, preparation.get()));
                                return Objects.requireNonNull(made.get());
                            })
                            .doOnSuccess(answer -> Engine.end(span, made.get(), null))
                            .doOnError(failure -> Engine.end(span, made.get(), failure));
                }),
                true);
    }

    /** Empty for a step without a result. */
    public Mono<Object> runStep(Step step, Body work) {
        return shielded(new ReactiveStep(steps, step, work, workers, shield).run(), false)
                .mapNotNull(result -> result.orElse(null));
    }

    /** Runs an undo in its step's context, but outside the transactions that were open there. They have ended since. */
    public CompletableFuture<?> startUndo(Step undo, Body work, ContextView ofStep) {
        return runStep(undo, work)
                .contextWrite(TransactionContextManager.createTransactionContext())
                .contextWrite(ofStep)
                .toFuture();
    }

    /** The finisher's retry. It is no client's call, so no listener hears of it. */
    public Mono<Engine.Answer> finish(String operation, GuardedCall call, ReactiveReturnType returnType) {
        return shielded(answerOf(null, returnType, () -> engine.attemptsAt(operation, call)), true)
                .contextWrite(Shield::withoutCaller);
    }

    private Mono<Engine.Answer> answerOf(
            Workers.@Nullable Line line, ReactiveReturnType returnType, Supplier<Attempts> preparation) {
        return workers.call(line, () -> new ReactiveAttempts(preparation.get(), returnType, workers, shield).begin())
                .flatMap(answer -> answer);
    }

    private <T> Mono<T> shielded(Mono<T> work, boolean isCall) {
        Mono<T> answer = shield.around(work, isCall);
        return Mono.deferContextual(context -> {
            Frame outer = workers.frameIn(context);
            return outer == null
                    ? answer
                    : workers.trail.runAsPartOf(answer.doOnCancel(outer::innerRunCancelled), outer);
        });
    }
}

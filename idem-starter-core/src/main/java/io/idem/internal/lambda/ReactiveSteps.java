package io.idem.internal.lambda;

import io.idem.ReactiveIdempotency;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.reactive.ReactiveEngine;
import io.idem.internal.reactive.Workers;
import io.idem.internal.step.Step;
import io.idem.internal.step.StepHost;
import io.idem.internal.step.Undo;
import java.lang.reflect.Type;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.core.ParameterizedTypeReference;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Steps and tokens for reactive code. */
public record ReactiveSteps(ReactiveEngine engine, StoredValues values, Function<String, Mono<String>> tokens)
        implements ReactiveIdempotency {

    @Override
    public Mono<String> stepKey(String step) {
        return innermost(step)
                .flatMap(call -> engine.workers().call(Workers.Line.ENDING, () -> call.handOutStepKey(step)));
    }

    @Override
    public <T> Step<T> step(String name, ParameterizedTypeReference<T> type) {
        Lambdas.checkStepName(name);
        Type valueType = type.getType();
        return new ReactiveStepBuilder<>(
                valueType,
                (options, recovery, undos, work) -> innermost(name)
                        .flatMap(host -> Mono.deferContextual(context -> {
                            Supplier<String> key = () -> host.journal().keyOf(name);
                            List<Undo> started = undos.stream()
                                    .map(each -> undoIn(context, each))
                                    .toList();
                            return engine.runStep(
                                    options.buildStep(name, host, valueType, values, recovery.apply(key), started),
                                    () -> work.apply(key.get()));
                        })));
    }

    /** The undo gets the context that its step has had. */
    private Undo undoIn(ContextView context, ReactiveStepBuilder.UndoFor given) {
        return new Undo(
                given.type(),
                (asStep, key, result) -> engine.startUndo(
                        asStep, () -> given.undo().apply(key, result).then(), context));
    }

    @Override
    public Mono<String> issueToken(String name) {
        return tokens.apply(name);
    }

    /** The call or the step that has subscribed. */
    private Mono<StepHost> innermost(String step) {
        return Mono.deferContextual(context -> Mono.justOrEmpty(engine.workers().frameIn(context)))
                .map(StepHost::at)
                .switchIfEmpty(
                        Mono.error(
                                () -> new IllegalStateException(
                                        "No guarded call has subscribed to this, so there is no step or step key '"
                                                + step
                                                + "'. Make the step a part of the chain that the @Idempotent method returns. A method with required = false is not guarded when its request has no key.")));
    }

    /** The same API while idem is switched off. */
    public static final class Off implements ReactiveIdempotency {

        @Override
        public Mono<String> stepKey(String step) {
            return Mono.fromSupplier(() -> UUID.randomUUID().toString()).subscribeOn(Schedulers.boundedElastic());
        }

        @Override
        public <T> Step<T> step(String name, ParameterizedTypeReference<T> type) {
            return new ReactiveStepBuilder<>(
                    type.getType(),
                    (options, recovery, undos, work) -> stepKey(name).flatMap(work));
        }

        @Override
        public Mono<String> issueToken(String name) {
            return stepKey(name);
        }
    }
}

package io.idem.internal.engine;

import io.idem.ReactiveIdempotency;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.key.Identity;
import java.lang.reflect.Type;
import java.util.UUID;
import java.util.function.Function;
import org.springframework.core.ParameterizedTypeReference;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Steps and tokens for reactive code. */
public record ReactiveSteps(ReactiveEngine engine, StoredValues values, Function<String, Mono<String>> tokens)
        implements ReactiveIdempotency {

    @Override
    public Mono<String> stepKey(String step) {
        return currentCall(step).map(call -> call.stepKey(step));
    }

    @Override
    public <T> Step<T> step(String name, ParameterizedTypeReference<T> type) {
        Lambdas.checkStepName(name);
        Type valueType = type.getType();
        return new ReactiveStepBuilder<>(
                valueType,
                run -> currentCall(name).flatMap(call -> {
                    Identity identity = call.identity.step(name);
                    ReactiveStepBuilder.Prepared step = run.apply(call.stepKey(name));
                    return engine.runStep(new GuardedCall(
                                    identity,
                                    step.options(),
                                    gate -> gate.pass(step.mono()::get),
                                    false,
                                    new ValueResults(values, identity.label().operation(), valueType, false),
                                    new GuardedCall.Step(name, call)))
                            .mapNotNull(Engine.Answer::value);
                }));
    }

    @Override
    public Mono<String> issueToken(String name) {
        return tokens.apply(name);
    }

    private Mono<CallContext> currentCall(String step) {
        return Mono.deferContextual(context -> Mono.justOrEmpty(engine.workers().frameIn(context)))
                .map(frame -> frame.call().root())
                .switchIfEmpty(Mono.error(() -> new IllegalStateException(
                        "No guarded call has subscribed to this, so there is no step or step key '" + step
                                + "'. Make it a part of what the @Idempotent method returns.")));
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
                    run -> stepKey(name).flatMap(key -> run.apply(key).mono().get()));
        }

        @Override
        public Mono<String> issueToken(String name) {
            return stepKey(name);
        }
    }
}

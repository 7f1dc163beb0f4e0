package io.idem;

import io.idem.internal.aop.Origins;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.springframework.core.ParameterizedTypeReference;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Steps, step keys and tokens for reactive code. They find their call and its caller in the subscriber's context. */
public interface ReactiveIdempotency {

    /** Like {@link Idempotency#stepKey}. */
    Mono<String> stepKey(String step);

    /** Like {@link Idempotency#step(String, Class)}. For a step without a result, the type is {@code Void}. */
    default <T> Step<T> step(String name, Class<T> type) {
        return step(name, ParameterizedTypeReference.<T>forType(type));
    }

    /** Prepares a step whose result is replayed as the given generic type. */
    <T> Step<T> step(String name, ParameterizedTypeReference<T> type);

    /** Like {@link IdempotencyTokens#issue}. */
    Mono<String> issueToken(String name);

    /**
     * For an {@link IdempotencyCallerResolver} or an {@link IdempotencyTenantResolver}: the context of the reactive call that
     * it is asked about, or an empty one. Under WebFlux, {@code ServerWebExchangeContextFilter.getExchange} finds the
     * exchange in it.
     */
    static ContextView currentContext() {
        return Origins.currentContext();
    }

    /** One step. Its options mean what the attributes of {@link Idempotent} with the same names mean. */
    interface Step<T> {

        /** The look-up gets the step's key. It is empty if the work was not done, and fails if it cannot tell. */
        Step<T> recover(Function<String, Mono<T>> lookUp);

        /** The same for a step without a result: the look-up says whether the work was done. */
        Step<T> recoverIf(Function<String, Mono<Boolean>> wasDone);

        Step<T> whenInDoubt(WhenInDoubt whenInDoubt);

        /** Adds one exception type; call it again for more. */
        Step<T> inDoubtFor(Class<? extends Throwable> type);

        /** Like {@link Idempotency.Step#notDoneFor}. */
        Step<T> notDoneFor(Class<? extends Throwable> type);

        /** Like {@link Idempotency.Step#rerunWindow}. */
        Step<T> rerunWindow(Duration window);

        /**
         * Like {@link Idempotency.Step#undoFor}. The undo gets a key of its own and the step's value, which is null if the
         * step was empty. It has succeeded when its {@code Mono} completes.
         */
        Step<T> undoFor(Class<? extends Throwable> type, BiFunction<String, ? super T, ? extends Mono<?>> undo);

        /** Runs the work, which gets the step's key, or gives what its first run gave. */
        Mono<T> run(Function<String, Mono<T>> work);
    }
}

package io.idem.internal.engine;

import io.idem.internal.key.Identity;
import io.idem.internal.rules.Arrival;
import io.idem.internal.rules.Declared;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.work.Body;
import io.idem.internal.work.Options;
import io.idem.internal.work.Results;
import io.idem.spi.Claim;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One call for the engine to guard.
 *
 * @param hasTransactionAdvice whether the method is {@code @Transactional}
 */
public record GuardedCall(
        Identity identity,
        Options options,
        Advice advice,
        boolean hasTransactionAdvice,
        Results results,
        Finishing finishing) {

    /** The engine's place inside the method's transaction. For a repeat it returns null without running the body. */
    @FunctionalInterface
    public interface Gate {
        @Nullable
        Object pass(Body body) throws Throwable;
    }

    /** Leads through the method's transaction advice, if it has any, to the gate. Each attempt goes through it. */
    @FunctionalInterface
    public interface Advice {
        @Nullable
        Object proceedTo(Gate gate) throws Throwable;
    }

    GuardedCall as(Identity other) {
        return new GuardedCall(other, options, advice, hasTransactionAdvice, results, finishing);
    }

    GuardedCall with(Finishing other) {
        return new GuardedCall(identity, options, advice, hasTransactionAdvice, results, other);
    }

    Arrival arrival(Claim claim, RerunWindow window) {
        Declared declared = options.declared();
        return new Arrival(
                claim,
                declared.recovers(),
                declared.reruns(),
                window,
                identity.token() == null ? null : identity.token().expiresAt());
    }

    /** An {@code unless} that throws counts as false: the method has run, so its key must not be freed. */
    boolean reportsFailure(@Nullable Object value) {
        try {
            return options.unless().test(value);
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(GuardedCall.class)
                    .error(
                            "'unless' of '{}' failed, so the call counts as done",
                            identity.label().operation(),
                            e);
            return false;
        }
    }
}

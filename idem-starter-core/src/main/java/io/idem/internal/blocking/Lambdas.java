package io.idem.internal.blocking;

import io.idem.Idempotency;
import io.idem.IdempotencyException.KeyMissing;
import io.idem.KeyScope;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.key.Callers;
import io.idem.internal.key.Identities;
import io.idem.internal.key.Identity;
import io.idem.internal.key.ValueFingerprint;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.util.Assert;

/** The lambda API. */
public record Lambdas(Engine engine, Identities identities, Callers callers, StoredValues values)
        implements Idempotency {

    @Override
    public void run(String name, @Nullable String key, @Nullable Object request, Runnable work) {
        builder(name, key, request, void.class).execute(() -> {
            work.run();
            return null;
        });
    }

    @Override
    public <T> Call<T> call(
            String name, @Nullable String key, @Nullable Object request, ParameterizedTypeReference<T> type) {
        Assert.state(values.hasCodec(), "Results cannot be stored. Add Jackson, or a ResultCodec bean.");
        return builder(name, key, request, type.getType());
    }

    @Override
    public String stepKey(String step) {
        CallContext call = engine.transactions.innermostCall();
        if (call == null) {
            throw new IllegalStateException("No guarded call runs on this thread, so there is no step key for '" + step
                    + "'. Ask for it inside the @Idempotent method, before handing work to another thread.");
        }
        return call.identity.stepKey(step);
    }

    private <T> CallBuilder<T> builder(String name, @Nullable String key, @Nullable Object request, Type type) {
        return new CallBuilder<>(type, (scope, options, work) -> {
            Assert.hasText(name, "The operation needs a name");
            return engine.run(
                            name,
                            () -> new GuardedCall(
                                    identify(name, key, scope, request),
                                    options,
                                    gate -> gate.pass(work),
                                    false,
                                    new ValueResults(values, name, type)))
                    .value();
        });
    }

    private Identity identify(String name, @Nullable String key, KeyScope scope, @Nullable Object request) {
        if (key == null || key.isBlank()) {
            throw new KeyMissing("business", name);
        }
        return identities.ofBusinessKey(name, key, scope, callers.current(), ValueFingerprint.of(request));
    }
}

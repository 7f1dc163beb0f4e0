package io.idem.internal.blocking;

import io.idem.Idempotency;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/** The lambda API while idem is switched off. */
public final class Unguarded implements Idempotency {

    @Override
    public void run(String name, @Nullable String key, @Nullable Object request, Runnable work) {
        work.run();
    }

    @Override
    public <T> Call<T> call(
            String name, @Nullable String key, @Nullable Object request, ParameterizedTypeReference<T> type) {
        return new CallBuilder<>(type.getType(), (scope, options, work) -> work.run());
    }

    @Override
    public String stepKey(String step) {
        return UUID.randomUUID().toString();
    }
}

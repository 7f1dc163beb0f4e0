package io.idem.internal.lambda;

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
    public <T> Step<T> step(String name, ParameterizedTypeReference<T> type) {
        return justRuns(name);
    }

    @Override
    public VoidStep step(String name) {
        return new StepBuilder.WithoutResult(justRuns(name));
    }

    private <T> StepBuilder<T> justRuns(String step) {
        return new StepBuilder<>((options, recovery, undos, work) -> work.run(), () -> stepKey(step));
    }

    @Override
    public String stepKey(String step) {
        return UUID.randomUUID().toString();
    }
}

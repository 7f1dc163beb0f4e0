package io.idem.internal.observation;

import io.idem.IdempotencyException;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;

/** One observation for each call. Its tags name no key and no caller; the record's id goes to traces only. */
public final class Observations implements CallListener {

    private static final Map<String, String> OUTCOME_OF_REFUSAL =
            Map.of("in-flight", "in-flight", "key-reused", "reused", "outcome-unknown", "in-doubt");

    private final ObservationRegistry registry;

    Observations(ObjectProvider<ObservationRegistry> registries) {
        registry = registries.getIfUnique(() -> ObservationRegistry.NOOP);
    }

    @Override
    public Span started(String operation) {
        return start(operation, null, Observation::openScope);
    }

    @Override
    public Span startedDetached(String operation, @Nullable Object parent) {
        return start(operation, parent, observation -> Observation.Scope.NOOP);
    }

    private Span start(String operation, @Nullable Object parent, Function<Observation, Observation.Scope> opener) {
        Observation observation = Observation.createNotStarted("idem.calls", registry);
        if (observation.isNoop()) {
            return Span.NONE;
        }
        if (parent instanceof Observation outer) {
            observation.parentObservation(outer);
        }
        Observation.Scope scope = opener.apply(observation
                .contextualName("idem " + operation)
                .lowCardinalityKeyValue("operation", operation)
                .start());
        return (identity, ran, failure) -> {
            scope.close();
            String refusal = failure instanceof IdempotencyException refused ? refused.code() : "none";
            String outcome =
                    ran ? "ran" : failure == null ? "replayed" : OUTCOME_OF_REFUSAL.getOrDefault(refusal, "refused");
            observation
                    .lowCardinalityKeyValue("outcome", outcome)
                    .lowCardinalityKeyValue("code", refusal)
                    .highCardinalityKeyValue(
                            "idem.record", identity == null ? "" : identity.id().hex());
            if (failure != null && refusal.equals("none")) {
                observation.error(failure);
            }
            observation.stop();
        };
    }
}

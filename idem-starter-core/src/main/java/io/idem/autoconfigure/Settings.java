package io.idem.autoconfigure;

import io.idem.IdempotencySetupException;
import io.idem.internal.config.Durations;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/** Reads the properties' values, and stops the start at one that cannot work. */
final class Settings {

    private static final Duration SHORTEST_LEASE = Duration.ofMillis(100);

    private Settings() {}

    static Duration lease(IdemProperties properties) {
        Duration lease = Durations.pause("idem.lease", properties.lease());
        if (lease.compareTo(SHORTEST_LEASE) < 0) {
            throw invalid("idem.lease must be 100ms or more");
        }
        return lease;
    }

    static int size(String property, DataSize size) {
        if (size.toBytes() < 0 || size.compareTo(DataSize.ofGigabytes(1)) > 0) {
            throw invalid(property + " must be between 0 and 1GB");
        }
        return (int) size.toBytes();
    }

    /** One setting of {@code idem.operations}, for each operation that has it. */
    static Map<String, Duration> byOperation(
            IdemProperties properties,
            String setting,
            Function<IdemProperties.Operation, @Nullable String> value,
            BiFunction<String, String, Duration> reader) {
        Map<String, Duration> durations = new HashMap<>();
        properties.operations().forEach((name, operation) -> {
            String text = value.apply(operation);
            if (text != null) {
                durations.put(name, reader.apply("idem.operations." + name + "." + setting, text));
            }
        });
        return durations;
    }

    static IdempotencySetupException invalid(String problem) {
        return new IdempotencySetupException(problem + ".", "Correct the setting.");
    }
}

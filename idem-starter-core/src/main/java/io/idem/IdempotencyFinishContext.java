package io.idem;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Prepares the thread on which the finisher retries a call. That thread has no HTTP request, so none of your filters has run.
 * Declare a bean of this type to set what they would have set, such as the tenant that a routing {@code DataSource} reads.
 * An application with tenants or a routing {@code DataSource} does not start without this bean if it uses
 * {@link Idempotent#finishAfter}.
 */
@FunctionalInterface
public interface IdempotencyFinishContext {

    /**
     * The call that is about to be retried.
     *
     * @param recordId for {@link IdempotencyRecords#findById}
     * @param caller the name of whoever made the call; null if the caller was unidentified
     * @param tenant null if the call had none
     */
    record Call(
            String operation,
            String recordId,
            @Nullable String caller,
            @Nullable String tenant) {}

    /** Sets up this thread, runs the retry, and cleans up. Spring Security's context has the caller's name already. */
    void run(Call call, Runnable retry);

    /** For a reactive method: entries for the subscriber's context, since the method does not stay on one thread. */
    default Map<?, ?> subscriberContext(Call call) {
        return Map.of();
    }
}

package io.idem.internal.webflux;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.function.server.EntityResponse;
import org.springframework.web.reactive.function.server.ServerResponse;

/**
 * Finds the value that {@code unless} reads when a rule guards a handler from outside, where the engine sees no return
 * value.
 */
final class ReturnedValues {

    private ReturnedValues() {}

    /** Must be called after the rendering, by which time a future has its value. */
    static @Nullable Object of(HandlerResult result) {
        Object value = result.getReturnValue();
        if (value instanceof CompletableFuture<?> future) {
            return future.isCompletedExceptionally() ? null : future.getNow(null);
        }
        if (value instanceof ServerResponse) {
            return value instanceof EntityResponse<?> response ? response.entity() : null;
        }
        return value;
    }
}

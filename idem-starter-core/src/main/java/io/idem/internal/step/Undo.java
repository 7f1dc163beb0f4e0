package io.idem.internal.step;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One {@code undoFor} of a step. */
public record Undo(Class<? extends Throwable> exception, Starter starter) {

    /** Runs the application's undo as a step. Blocking code has ended when this returns, and reactive code has only begun. */
    @FunctionalInterface
    public interface Starter {

        /**
         * Starts the undo.
         *
         * @param asStep the step whose record keeps the undo from running twice
         * @param result what the step that is undone has given
         */
        CompletableFuture<?> start(Step asStep, String key, @Nullable Object result);
    }
}

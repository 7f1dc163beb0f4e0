package io.idem.internal.work;

import io.idem.IdempotencyException.ResultNotKept;
import io.idem.internal.codec.Futures;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.rules.Ending;
import io.idem.spi.Bytes;
import java.lang.reflect.Type;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.concurrent.FutureUtils;

/** The results of a method that is no handler: its return value, or the value of its future.
 *
 * @param async whether the method is {@code @Async}, so that its future's work is done on the thread that idem watches
 */
public record ValueResults(StoredValues values, String operation, Type returnType, boolean async) implements Results {

    @Override
    public Capture capture(CaptureContext context, Predicate<@Nullable Object> reportsFailure) {
        return new ValueCapture(this, context, reportsFailure);
    }

    @Override
    public @Nullable Object replay(@Nullable Bytes result) {
        Type type = Futures.valueType(returnType);
        boolean nothing = type == void.class || type == Void.class;
        if (result == null && !nothing) {
            throw new ResultNotKept();
        }
        Object value = result == null || nothing ? null : values.decode(operation, result, type);
        return Futures.isFuture(returnType) ? CompletableFuture.completedFuture(value) : value;
    }

    private static final class ValueCapture implements Capture {

        private final ValueResults results;
        private final CaptureContext context;
        private final Predicate<@Nullable Object> reportsFailure;
        private @Nullable CompletableFuture<@Nullable Object> callersFuture;

        ValueCapture(ValueResults results, CaptureContext context, Predicate<@Nullable Object> reportsFailure) {
            this.context = context;
            this.results = results;
            this.reportsFailure = reportsFailure;
        }

        @Override
        public Ending judge(@Nullable Object value) {
            CompletableFuture<?> future = futureOf(value);
            if (future == null) {
                return judgePlain(value);
            }
            // An @Async method's future is complete when it returns, and is then as good as a plain value.
            return future.handle((result, failure) -> failure != null ? Ending.FAILURE : judgePlain(result))
                    .getNow(Ending.PENDING);
        }

        @Override
        public Captured returned(@Nullable Object value, Ending ending, boolean now) {
            CompletableFuture<?> future = futureOf(value);
            if (future == null) {
                return capturePlain(value, ending);
            }
            // A future that has failed already may have done so on a thread of its own, and quickly.
            if (ending == Ending.FAILURE && !results.async()) {
                context.noteUnfollowed();
            }
            return ending == Ending.PENDING ? whenDone(future) : captureOf(future);
        }

        /** The record is settled before the caller's future completes, so that a retry from there does not wait. */
        private Captured whenDone(CompletableFuture<?> future) {
            CompletableFuture<Captured> finalOutcome = new CompletableFuture<>();
            CompletableFuture<@Nullable Object> callers = new CompletableFuture<>();
            callersFuture = callers;
            var unused = future.handle((result, failure) -> {
                finalOutcome.completeAsync(() -> captureOf(future), Runnable::run);
                Throwable refusal = context.refusalInPlaceOfAnswer();
                Throwable thrown = refusal != null ? refusal : failure;
                return thrown == null ? callers.complete(result) : callers.completeExceptionally(thrown);
            });
            var unusedToo = callers.whenComplete((result, failure) -> {
                if (callers.isCancelled()) {
                    future.cancel(true);
                }
            });
            return Captured.of(Ending.PENDING, null).followedBy(finalOutcome);
        }

        @Override
        public Captured threw(Throwable failure) {
            return Captured.failure(failure);
        }

        @Override
        public @Nullable Object handOver(@Nullable Object value) {
            return callersFuture != null ? callersFuture : value;
        }

        private @Nullable CompletableFuture<?> futureOf(@Nullable Object value) {
            if (!(value instanceof Future<?> || value instanceof CompletionStage<?>)
                    || !Futures.isFuture(results.returnType())) {
                return null;
            }
            // A plain Future is allowed only under @Async, whose own advice would wait for it next.
            return value instanceof CompletionStage<?> stage
                    ? stage.toCompletableFuture()
                    : FutureUtils.callAsync(((Future<?>) value)::get, Runnable::run);
        }

        private Captured captureOf(CompletableFuture<?> done) {
            return done.handle((result, failure) ->
                            failure != null ? threw(failure) : capturePlain(result, judgePlain(result)))
                    .join();
        }

        private Ending judgePlain(@Nullable Object value) {
            return reportsFailure.test(value) ? Ending.REPORTED : Ending.SUCCESS;
        }

        private Captured capturePlain(@Nullable Object value, Ending ending) {
            return Captured.of(
                    ending,
                    results.values().encode(results.operation(), value, Futures.valueType(results.returnType())));
        }
    }
}

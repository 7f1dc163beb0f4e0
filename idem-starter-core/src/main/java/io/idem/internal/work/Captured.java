package io.idem.internal.work;

import io.idem.internal.codec.Encryption;
import io.idem.internal.rules.Ending;
import io.idem.spi.Bytes;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * How a method ended, as far as is known.
 *
 * @param result what a repeat would get; null if there is nothing, or it cannot be kept
 * @param later the final outcome, where that comes later, as a future's value or a rendered view does
 * @param fullerResult one that may still replace the result, as when the container renders an error page
 * @param status the status that a handler's client gets; zero for any other method, and while it is not known
 */
public record Captured(
        Ending ending,
        @Nullable Bytes result,
        @Nullable Throwable failure,
        @Nullable CompletableFuture<Captured> later,
        @Nullable CompletableFuture<Bytes> fullerResult,
        int status) {

    public static Captured of(Ending ending, @Nullable Bytes result) {
        return new Captured(ending, result, null, null, null, 0);
    }

    public static Captured failure(Throwable failure) {
        return new Captured(Ending.FAILURE, null, failure, null, null, 0);
    }

    public Captured followedBy(CompletableFuture<Captured> later) {
        return new Captured(ending, result, failure, later, null, status);
    }

    public Captured withStatus(int other) {
        return new Captured(ending, result, failure, later, fullerResult, other);
    }

    /** The same, with each result as the store is to have it. */
    public Captured sealedIn(Encryption.Envelope envelope) {
        return !envelope.encrypts()
                ? this
                : new Captured(
                        ending,
                        result == null ? null : envelope.seal(result),
                        failure,
                        later == null ? null : later.thenApply(last -> last.sealedIn(envelope)),
                        fullerResult == null ? null : fullerResult.thenApply(envelope::seal),
                        status);
    }

    public boolean isFailure() {
        return ending != Ending.SUCCESS && ending != Ending.PENDING;
    }

    public CompletableFuture<Captured> finalOutcome() {
        return later != null ? later : CompletableFuture.completedFuture(this);
    }
}

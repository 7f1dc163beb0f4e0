package io.idem.internal.http;

import io.idem.IdempotencyException;
import io.idem.internal.aop.Placement;
import io.idem.internal.rules.Ending;
import io.idem.internal.work.CaptureContext;
import io.idem.internal.work.Captured;
import io.idem.internal.work.Results;
import io.idem.spi.Bytes;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpEntity;

/**
 * Records the response of one attempt. If the response is rendered inside the call, the engine gets it at once.
 * Otherwise the engine gets the response when the request ends.
 */
public abstract class ResponseCapture implements Results.Capture {

    private static final Logger log = LoggerFactory.getLogger(ResponseCapture.class);

    protected final HandlerValues values;
    protected final Placement placement;
    protected final CaptureContext context;
    private final Predicate<@Nullable Object> reportsFailure;
    private final CompletableFuture<Captured> finalOutcome = new CompletableFuture<>();

    /** How the method has ended, and later how its asynchronous work has ended. It is null until the method ends. */
    private volatile @Nullable Captured work;

    /** Reactive work may outlast its request. The response must not be touched after the request has ended. */
    private volatile boolean requestHasEnded;

    private volatile Rendering rendering = Rendering.NOT_TRIED;

    private boolean asynchronous;

    /** Whether the handler has marked its response {@code no-store} while the store would keep it unencrypted. */
    private volatile boolean mustNotBeStored;

    /** The handler's return value, kept where method security must check it again for each repeat. */
    private @Nullable Bytes checkedValue;

    /**
     * The kind of exception handler that has taken an exception, or null if nothing was thrown. The exception may come
     * from the work, the commit, outer advice or the rendering.
     */
    private volatile Ending.@Nullable Handler handledBy;

    protected ResponseCapture(
            HandlerValues values,
            Placement placement,
            CaptureContext context,
            Predicate<@Nullable Object> reportsFailure) {
        this.values = values;
        this.placement = placement;
        this.context = context;
        this.reportsFailure = reportsFailure;
    }

    protected abstract int status();

    /** Returns the {@code Cache-Control} header if the handler has set it, and otherwise an empty string. */
    protected abstract String ownCacheControl();

    /** Renders the value now if that is possible, and returns whether the response is complete. */
    protected abstract boolean renderInside(@Nullable Object value, boolean inTransaction);

    /** Puts the response back as the call found it. */
    protected abstract void restoreResponse();

    /** Returns the response to store, or null if its body is too large. */
    protected abstract @Nullable StoredResponse toStored(@Nullable Bytes checkedValue);

    /** Returns a later result that replaces the stored response, such as an error page, or null if none is expected. */
    protected @Nullable CompletableFuture<Bytes> laterResult(StoredResponse stored) {
        return null;
    }

    @Override
    public Ending judge(@Nullable Object value) {
        return reportsFailure.test(value) ? Ending.REPORTED : Ending.ofStatus(statusOf(value));
    }

    protected int statusOf(@Nullable Object value) {
        return values.statusOf(value, requestHasEnded ? 200 : status());
    }

    @Override
    public synchronized Captured returned(@Nullable Object value, Ending ending, boolean now) {
        Captured soFar = Captured.of(ending, null).withStatus(statusOf(value));
        if (requestHasEnded) {
            noteCacheControlOf(value);
            return Captured.of(ending, mustNotBeStored ? null : values.encodeUnrendered(value))
                    .withStatus(soFar.status());
        }
        work = soFar;
        // The header is read now, because Spring and the application's filters may add it to every response later.
        noteCacheControl(ownCacheControl());
        noteCacheControlOf(value);
        asynchronous = ending == Ending.PENDING;
        if (!asynchronous && placement.postAuthorized() && !mustNotBeStored) {
            checkedValue = values.encode(value);
        }
        if (ending == Ending.SUCCESS && !placement.advisedOutside() && renderInside(value, now)) {
            Captured rendered = asRendered(ending).withStatus(status());
            finalOutcome.complete(rendered);
            return rendered;
        }
        return soFar.followedBy(finalOutcome);
    }

    @Override
    public synchronized Captured threw(Throwable failure) {
        Captured soFar = Captured.failure(failure).withStatus(ExceptionHandlers.statusOfUnhandled(failure));
        work = soFar;
        return requestHasEnded ? soFar : soFar.followedBy(finalOutcome);
    }

    @Override
    public @Nullable Object handOver(@Nullable Object value) {
        return value;
    }

    private void noteCacheControlOf(@Nullable Object value) {
        if (value instanceof HttpEntity<?> entity) {
            noteCacheControl(Objects.toString(entity.getHeaders().getCacheControl(), ""));
        }
    }

    private void noteCacheControl(String directives) {
        mustNotBeStored = mustNotBeStored
                || (directives.toLowerCase(Locale.ROOT).contains("no-store") && !context.encryptsItsResult());
    }

    protected final boolean requestHasEnded() {
        return requestHasEnded;
    }

    protected final Rendering rendering() {
        return rendering;
    }

    protected final void setRendering(Rendering rendering) {
        this.rendering = rendering;
    }

    final boolean hasRun() {
        return work != null;
    }

    /** Returns whether {@link #end} will write to the store. */
    final boolean awaitsFinalOutcome() {
        return work != null && !finalOutcome.isDone();
    }

    /** Notes that an exception is about to go to this kind of exception handler. */
    protected void failedOutside(Ending.Handler handler) {
        handledBy = handler;
    }

    /**
     * Notes the value or the failure with which the handler's asynchronous work has ended. A failure, once noted,
     * stays.
     */
    synchronized void workEnded(@Nullable Object result) {
        Captured soFar = work;
        if (soFar == null || soFar.ending() != Ending.PENDING) {
            return;
        }
        noteCacheControlOf(result);
        if (result instanceof Throwable failure) {
            work = Captured.failure(failure);
        } else if (reportsFailure.test(result)) {
            work = Captured.of(Ending.REPORTED, null);
        }
    }

    /** Gives the engine the final outcome, which settles the record. */
    protected void end(boolean answered) {
        Captured soFar;
        synchronized (this) {
            requestHasEnded = true;
            soFar = work;
        }
        if (soFar != null && !finalOutcome.isDone()) {
            finalOutcome.completeAsync(
                    () -> finalOutcome(soFar, answered).withStatus(answered ? status() : soFar.status()),
                    Runnable::run);
        }
    }

    private Captured finalOutcome(Captured soFar, boolean answered) {
        Throwable failure = soFar.failure();
        Ending.Handler handler = handledBy;
        if (failure != null) {
            // An inner call's refusal, such as in-flight, is temporary and must not be stored as this call's response.
            Ending ending = answered
                            && handler != null
                            && IdempotencyException.in(failure).isEmpty()
                    ? Ending.ofHandled(status(), handler)
                    : Ending.FAILURE;
            return ending == Ending.REJECTION ? withResponse(ending, failure) : soFar;
        }
        if (answered && handler == null) {
            return asRendered(soFar.ending());
        }
        // Something has failed after the work. That error is not stored, because its replay would tell the client that
        // the work is not done. Only the value is kept, so that method security can decide again for each repeat.
        boolean succeeded = soFar.ending() == Ending.SUCCESS || soFar.ending() == Ending.PENDING;
        return succeeded ? Captured.of(Ending.SUCCESS, checkedValue) : Captured.of(Ending.FAILURE, null);
    }

    private Captured asRendered(Ending returned) {
        Ending ending = returned.renderedAs(status());
        // Without the handler's value, a replay could not pass method security.
        boolean lacksValue = placement.postAuthorized() && checkedValue == null && !asynchronous;
        return ending.isAnswer() && !lacksValue ? withResponse(ending, null) : Captured.of(ending, null);
    }

    private Captured withResponse(Ending ending, @Nullable Throwable failure) {
        if (mustNotBeStored) {
            log.info(
                    "A response of '{}' is not kept: it is marked no-store, and idem has no encryption keys",
                    values.operation());
            return new Captured(ending, null, failure, null, null, 0);
        }
        StoredResponse stored = toStored(checkedValue);
        if (stored == null) {
            log.warn("A response of '{}' is not kept: it is past idem.max-result-size", values.operation());
            return new Captured(ending, null, failure, null, null, 0);
        }
        return new Captured(ending, stored.toBytes(), failure, null, laterResult(stored), 0);
    }
}

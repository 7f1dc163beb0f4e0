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
 * Takes down the response of one attempt. Where it is rendered inside the call, the engine has it at once. Otherwise the
 * engine gets it when the request ends.
 */
public abstract class ResponseCapture implements Results.Capture {

    private static final Logger log = LoggerFactory.getLogger(ResponseCapture.class);

    protected final HandlerValues values;
    protected final Placement placement;
    protected final CaptureContext context;
    private final Predicate<@Nullable Object> reportsFailure;
    private final CompletableFuture<Captured> finalOutcome = new CompletableFuture<>();

    /** How the method ended, or later its asynchronous work. Null while it has not. */
    private volatile @Nullable Captured work;

    /** Reactive work may outlast its request, whose response must then not be touched. */
    private volatile boolean requestHasEnded;

    private volatile Rendering rendering = Rendering.NOT_TRIED;

    private boolean asynchronous;

    /** Whether the handler has marked its response {@code no-store}, and the store would have it in clear. */
    private volatile boolean secret;

    /** The handler's return value, kept where method security must check it again for each repeat. */
    private @Nullable Bytes checkedValue;

    /** What has handled an exception, if there was one: the work's own, or one from a commit, advice or rendering. */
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

    /** Empty unless the handler has set the header. */
    protected abstract String ownCacheControl();

    /** Whether the response is complete, or can be made so now. */
    protected abstract boolean renderInside(@Nullable Object value, boolean inTransaction);

    /** Puts the response back as the call found it. */
    protected abstract void restoreResponse();

    /** Null if the body is too large. */
    protected abstract @Nullable StoredResponse toStored(@Nullable Bytes checkedValue);

    /** A result that may still replace this one. */
    protected @Nullable CompletableFuture<Bytes> fullerResult(StoredResponse stored) {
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
        Captured soFar = Captured.of(ending, null);
        if (requestHasEnded) {
            noteCacheControlOf(value);
            return Captured.of(ending, secret ? null : values.encodeUnrendered(value));
        }
        work = soFar;
        // Now, because Spring and the application's filters may add the header to every response afterwards.
        noteCacheControl(ownCacheControl());
        noteCacheControlOf(value);
        asynchronous = ending == Ending.PENDING;
        if (!asynchronous && placement.postAuthorized() && !secret) {
            checkedValue = values.encode(value);
        }
        if (ending == Ending.SUCCESS && !placement.advisedOutside() && renderInside(value, now)) {
            Captured rendered = asRendered(ending);
            finalOutcome.complete(rendered);
            return rendered;
        }
        return soFar.followedBy(finalOutcome);
    }

    @Override
    public synchronized Captured threw(Throwable failure) {
        Captured soFar = Captured.failure(failure);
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
        secret = secret || (directives.toLowerCase(Locale.ROOT).contains("no-store") && !context.encryptsItsResult());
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

    /** Whether {@link #end} will write to the store. */
    final boolean awaitsFinalOutcome() {
        return work != null && !finalOutcome.isDone();
    }

    /** An exception is about to be handled. */
    protected void failedOutside(Ending.Handler handler) {
        handledBy = handler;
    }

    /** The value, or the failure, that the handler's asynchronous work has ended with. The first one counts. */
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
            finalOutcome.completeAsync(() -> finalOutcome(soFar, answered), Runnable::run);
        }
    }

    private Captured finalOutcome(Captured soFar, boolean answered) {
        Throwable failure = soFar.failure();
        Ending.Handler handler = handledBy;
        if (failure != null) {
            // An inner call's refusal, such as in-flight, is no answer to keep.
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
        // The work is done, and a replayed error would say that it is not. Method security decides anew each time.
        boolean succeeded = soFar.ending() == Ending.SUCCESS || soFar.ending() == Ending.PENDING;
        return succeeded ? Captured.of(Ending.SUCCESS, checkedValue) : Captured.of(Ending.FAILURE, null);
    }

    private Captured asRendered(Ending returned) {
        Ending ending = returned.renderedAs(status());
        // Without its value, a replay could not pass method security.
        boolean lacksValue = placement.postAuthorized() && checkedValue == null && !asynchronous;
        return ending.isAnswer() && !lacksValue ? withResponse(ending, null) : Captured.of(ending, null);
    }

    private Captured withResponse(Ending ending, @Nullable Throwable failure) {
        if (secret) {
            log.info(
                    "A response of '{}' is not kept: it is marked no-store, and idem has no encryption keys",
                    values.operation());
            return new Captured(ending, null, failure, null, null);
        }
        StoredResponse stored = toStored(checkedValue);
        if (stored == null) {
            log.warn("A response of '{}' is not kept: it is past idem.max-result-size", values.operation());
            return new Captured(ending, null, failure, null, null);
        }
        return new Captured(ending, stored.toBytes(), failure, null, fullerResult(stored));
    }
}

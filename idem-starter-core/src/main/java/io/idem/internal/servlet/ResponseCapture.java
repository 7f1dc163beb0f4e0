package io.idem.internal.servlet;

import io.idem.IdempotencyException;
import io.idem.internal.blocking.CallContext;
import io.idem.internal.blocking.Captured;
import io.idem.internal.blocking.Results;
import io.idem.internal.rules.Ending;
import io.idem.spi.Bytes;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;
import org.springframework.web.context.request.async.WebAsyncUtils;

/**
 * Takes down the response of one attempt. In a transactional call it is rendered inside the transaction where that is
 * possible; otherwise the engine gets it when the request has come back to the filter.
 */
final class ResponseCapture implements Results.Capture {

    private static final Logger log = LoggerFactory.getLogger(ResponseCapture.class);

    private final HandlerCall call;
    private final HeldResponse response;
    private final CallContext context;
    private final Predicate<@Nullable Object> declines;
    private final CompletableFuture<Captured> lastWord = new CompletableFuture<>();

    /** How the method ended, or later its asynchronous work. Null while it has not run. */
    private volatile @Nullable Captured work;

    private boolean asynchronous;
    private Buffers.@Nullable Turn turn;

    /** Whether the handler has marked its response {@code no-store}, and the store would have it in clear. */
    private volatile boolean secret;

    /** The handler's return value, kept where method security must check it again for each repeat. */
    private @Nullable Bytes checkedValue;

    /** The status that was rendered inside the transaction, or the failure to render there. */
    private @Nullable Integer renderedStatus;

    private @Nullable Exception renderingFailure;

    /** What has handled an exception, if there was one: the work's own, or one from a commit, advice or rendering. */
    private Ending.@Nullable Handler handledBy;

    ResponseCapture(HandlerCall call, CallContext context, Predicate<@Nullable Object> declines) {
        this.call = call;
        this.response = call.ends.held();
        this.context = context;
        this.declines = declines;
    }

    @Override
    public Ending judge(@Nullable Object value) {
        if (HandlerValues.isAsynchronous(value) || call.ends.request().isAsyncStarted()) {
            return Ending.PENDING;
        }
        return declines.test(value)
                ? Ending.DECLINE
                : Ending.ofStatus(call.values.statusOf(value, response.getStatus()));
    }

    @Override
    public Captured returned(@Nullable Object value, Ending ending, boolean now) {
        Captured soFar = Captured.of(ending, null);
        work = soFar;
        // Now, because Spring and the application's filters may add the header to every response afterwards.
        String own = response.getHeader(HttpHeaders.CACHE_CONTROL);
        if (own != null
                && !call.before
                        .headers()
                        .getOrDefault(HttpHeaders.CACHE_CONTROL, List.of())
                        .contains(own)) {
            noteCacheControl(String.join(",", response.getHeaders(HttpHeaders.CACHE_CONTROL)));
        }
        noteCacheControlOf(value);
        if (ending == Ending.PENDING) {
            asynchronous = true;
            carryToCallable();
        } else if (call.placement.postAuthorized() && !secret) {
            checkedValue = call.values.encode(value);
        }
        if (ending == Ending.SUCCESS && now && !call.placement.advisedOutside() && render(value)) {
            // Held until the result is in every store.
            turn = call.buffers.inTransaction.awaitTurn(response.keptSize());
            Captured rendered = asRendered(ending);
            lastWord.complete(rendered);
            return rendered;
        }
        return soFar.followedBy(lastWord);
    }

    @Override
    public Captured threw(Throwable failure) {
        Captured soFar = Captured.failure(failure);
        work = soFar;
        return soFar.followedBy(lastWord);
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

    private boolean render(@Nullable Object value) {
        try {
            if (call.renderer.render(call.values.handler(), value, call.ends.request(), call.ends.response())) {
                renderedStatus = response.getStatus();
            }
        } catch (Exception e) {
            // Without idem the transaction would commit first, so this is thrown after it has.
            renderingFailure = e;
        }
        return renderedStatus != null;
    }

    boolean isRendered() {
        return renderedStatus != null || renderingFailure != null;
    }

    /** Called where Spring would render the return value. */
    void confirmRendering() throws Exception {
        if (renderingFailure != null) {
            throw renderingFailure;
        }
        if (renderedStatus != null) {
            // Spring has applied @ResponseStatus a second time.
            response.setStatus(renderedStatus);
        }
    }

    /** An exception is about to be handled. What was rendered for a commit that has not happened must go. */
    void failedOutside(Ending.Handler handler) {
        handledBy = handler;
        if (renderedStatus != null) {
            response.reset();
            call.before.applyTo(response);
        }
        renderedStatus = null;
        renderingFailure = null;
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
        } else if (declines.test(result)) {
            work = Captured.of(Ending.DECLINE, null);
        }
    }

    /** Another attempt follows in this request, and must find the response as this one did. */
    void drop() {
        if (work != null) {
            end(false);
        }
        if (work != null && !((HttpServletResponse) response.getResponse()).isCommitted()) {
            response.reset();
            call.before.applyTo(response);
        }
    }

    /** Gives the engine the last word, which settles the record. */
    void end(boolean answered) {
        if (turn != null) {
            turn.close();
        }
        Captured soFar = work;
        if (soFar != null && !lastWord.isDone()) {
            lastWord.completeAsync(() -> lastWord(soFar, answered), Runnable::run);
        }
    }

    private Captured lastWord(Captured soFar, boolean answered) {
        Throwable failure = soFar.failure();
        if (failure != null) {
            // An inner call's refusal, such as in-flight, is no answer to keep.
            boolean isAnswer = answered
                    && handledBy != null
                    && IdempotencyException.in(failure).isEmpty();
            Ending ending = isAnswer
                    ? Ending.ofHandled(response.getStatus(), Objects.requireNonNull(handledBy))
                    : Ending.FAILURE;
            return ending == Ending.REJECTION ? withResponse(ending, failure) : soFar;
        }
        if (answered && handledBy == null) {
            return asRendered(soFar.ending());
        }
        // The work is done, and a replayed error would say that it is not. Method security decides anew each time.
        boolean succeeded = soFar.ending() == Ending.SUCCESS || soFar.ending() == Ending.PENDING;
        return succeeded ? Captured.of(Ending.SUCCESS, checkedValue) : Captured.of(Ending.FAILURE, null);
    }

    private Captured asRendered(Ending returned) {
        Ending ending = returned.renderedAs(response.getStatus());
        // Without its value, a replay could not pass method security.
        boolean lacksValue = call.placement.postAuthorized() && checkedValue == null && !asynchronous;
        return ending.isAnswer() && !lacksValue ? withResponse(ending, null) : Captured.of(ending, null);
    }

    private Captured withResponse(Ending ending, @Nullable Throwable failure) {
        if (secret) {
            log.info(
                    "A response of '{}' is not kept: it is marked no-store, and idem has no encryption keys",
                    call.values.operation());
            return new Captured(ending, null, failure, null, null);
        }
        StoredResponse stored = StoredResponse.capture(response, call.before, checkedValue);
        if (stored == null) {
            log.warn("A response of '{}' is not kept: it is past idem.max-result-size", call.values.operation());
            return new Captured(ending, null, failure, null, null);
        }
        CompletableFuture<Bytes> page = stored.closing() == HeldResponse.Closing.ERROR
                ? ErrorPage.await(call.ends.request(), call.before, checkedValue)
                : null;
        return new Captured(ending, stored.toBytes(), failure, null, page);
    }

    private void carryToCallable() {
        WebAsyncUtils.getAsyncManager(call.ends.request())
                .registerCallableInterceptor(Exchange.ATTRIBUTE, new CallableProcessingInterceptor() {
                    @Override
                    public <T> void preProcess(NativeWebRequest request, Callable<T> task) {
                        context.enterThread();
                    }

                    @Override
                    public <T> void postProcess(NativeWebRequest request, Callable<T> task, @Nullable Object result) {
                        context.leaveThread();
                    }
                });
    }
}

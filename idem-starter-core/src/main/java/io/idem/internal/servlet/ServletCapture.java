package io.idem.internal.servlet;

import io.idem.internal.http.Buffers;
import io.idem.internal.http.Closing;
import io.idem.internal.http.Rendering;
import io.idem.internal.http.ResponseCapture;
import io.idem.internal.http.StoredResponse;
import io.idem.internal.rules.Ending;
import io.idem.internal.work.CaptureContext;
import io.idem.internal.work.Captured;
import io.idem.spi.Bytes;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.WebAsyncTask;
import org.springframework.web.context.request.async.WebAsyncUtils;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/**
 * Records the servlet response of one attempt. In a transactional call it renders the response inside the transaction
 * where that is possible, so that the response commits with the work.
 */
final class ServletCapture extends ResponseCapture {

    private final ServletCall call;
    private final HeldResponse response;

    /**
     * Whether the handler returns a reactive type. The engine then sees the value only when the value has been emitted,
     * and on another thread than the request's.
     */
    private final boolean reactive;

    private Buffers.@Nullable Turn turn;

    ServletCapture(ServletCall call, CaptureContext context, Predicate<@Nullable Object> reportsFailure) {
        super(call.state.values(), call.state.placement(), context, reportsFailure);
        this.call = call;
        this.response = call.parts.held();
        this.reactive = values.signature().isReactive();
    }

    @Override
    public Ending judge(@Nullable Object value) {
        return !reactive && (isAsynchronous(value) || call.parts.request().isAsyncStarted())
                ? Ending.PENDING
                : super.judge(value);
    }

    private static boolean isAsynchronous(@Nullable Object value) {
        Object body = value instanceof HttpEntity<?> entity ? entity.getBody() : value;
        return value instanceof Callable
                || value instanceof WebAsyncTask
                || value instanceof DeferredResult
                || value instanceof CompletionStage
                || body instanceof StreamingResponseBody
                || body instanceof ResponseBodyEmitter;
    }

    @Override
    protected int statusOf(@Nullable Object value) {
        return value instanceof ModelAndView view && view.getStatus() != null
                ? view.getStatus().value()
                : super.statusOf(value);
    }

    @Override
    public synchronized Captured returned(@Nullable Object value, Ending ending, boolean now) {
        if (ending == Ending.PENDING) {
            carryToCallable();
        }
        return super.returned(value, ending, now);
    }

    @Override
    protected int status() {
        return response.getStatus();
    }

    @Override
    protected String ownCacheControl() {
        String own = response.getHeader(HttpHeaders.CACHE_CONTROL);
        return own == null
                        || call.before
                                .headers()
                                .getOrDefault(HttpHeaders.CACHE_CONTROL, List.of())
                                .contains(own)
                ? ""
                : String.join(",", response.getHeaders(HttpHeaders.CACHE_CONTROL));
    }

    @Override
    protected boolean renderInside(@Nullable Object value, boolean inTransaction) {
        try {
            if (inTransaction
                    && !reactive
                    && call.renderer.render(
                            Objects.requireNonNull(values.handler()),
                            value,
                            call.parts.request(),
                            call.parts.response())) {
                setRendering(new Rendering.Done(response.getStatus()));
                // The turn is kept until the result is in every store, because each store copies the body.
                turn = call.buffers.inTransaction.awaitTurn(response.keptSize());
            }
        } catch (Exception e) {
            setRendering(new Rendering.Failed(e));
        }
        return rendering() instanceof Rendering.Done;
    }

    @Override
    protected @Nullable StoredResponse toStored(@Nullable Bytes checkedValue) {
        return response.toStored(call.before, checkedValue);
    }

    @Override
    protected @Nullable CompletableFuture<Bytes> laterResult(StoredResponse stored) {
        return stored.closing() == Closing.ERROR
                ? ErrorPage.await(call.parts.request(), call.before, stored.value())
                : null;
    }

    /** Discards a response that was rendered for a commit which has not happened. */
    @Override
    protected void failedOutside(Ending.Handler handler) {
        super.failedOutside(handler);
        if (rendering() instanceof Rendering.Done) {
            reset();
        }
        setRendering(Rendering.NOT_TRIED);
    }

    @Override
    protected void restoreResponse() {
        if (!((HttpServletResponse) response.getResponse()).isCommitted()) {
            reset();
        }
    }

    private void reset() {
        response.reset();
        Heads.apply(call.before, response);
    }

    @Override
    protected void end(boolean answered) {
        if (turn != null) {
            turn.close();
        }
        super.end(answered);
    }

    private void carryToCallable() {
        WebAsyncUtils.getAsyncManager(call.parts.request())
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

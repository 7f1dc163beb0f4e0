package io.idem.internal.servlet;

import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.aop.Placement;
import io.idem.internal.http.Buffers;
import io.idem.internal.http.CallState;
import io.idem.internal.http.HandlerValues;
import io.idem.internal.http.RequestOnRoute;
import io.idem.internal.work.Results;
import io.idem.spi.Bytes;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.context.request.async.WebAsyncUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.multipart.MultipartRequest;
import org.springframework.web.util.WebUtils;

/** One request to a guarded handler, from the moment the handler is chosen until the response is released. */
final class Exchange implements HttpCall {

    static final String ATTRIBUTE = Exchange.class.getName();

    /**
     * The objects of one exchange.
     *
     * @param request the request as the handler gets it
     * @param response the response as the handler gets it
     * @param kept idem's request wrapper, which the handler's request may wrap in turn
     * @param held idem's response wrapper, which the handler's response may wrap in turn
     */
    record Parts(HttpServletRequest request, HttpServletResponse response, GuardedRequest kept, HeldResponse held) {}

    private final ExchangeStarter starter;
    final Parts parts;
    final HandlerMethod handler;
    final Guard guard;
    private final Terms terms;
    private final List<RequestOnRoute> routes;
    private @Nullable Bytes fingerprint;
    private @Nullable Exception bindingFailure;
    private volatile @Nullable ServletCall call;

    Exchange(ExchangeStarter starter, Parts parts, HandlerMethod handler, Guard guard, Terms terms) {
        this.starter = starter;
        this.parts = parts;
        this.handler = handler;
        this.guard = guard;
        this.terms = terms;
        this.routes = RequestOnRoute.all(
                new ReceivedServletRequest(parts.kept(), parts.request()),
                starter.routes().of(handler));
    }

    void open() {
        if (!isMultipart() && (guard.fingerprintsRequest() || ServletForms.isForm(parts.kept()))) {
            parts.kept().keepBody(starter.limits(), this::fingerprintEarly);
        }
        parts.held().hold(starter.limits());
        parts.request().setAttribute(ATTRIBUTE, this);
    }

    /**
     * Takes the fingerprint of a large body before Spring binds the arguments. Large bodies wait their turn for the
     * heap, and requests that waited with their arguments bound would fill the heap with those arguments.
     */
    private void fingerprintEarly() {
        if (guard.fingerprintsRequest()) {
            fingerprint();
        }
    }

    static @Nullable Exchange of(ServletRequest request) {
        return (Exchange) request.getAttribute(ATTRIBUTE);
    }

    static @Nullable Exchange current() {
        return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes
                ? of(attributes.getRequest())
                : null;
    }

    @Override
    public Terms terms() {
        return terms;
    }

    @Override
    public List<RequestOnRoute> routes() {
        return routes;
    }

    @Override
    public @Nullable String clientKey() {
        parts.kept().keepForm();
        return ServletForms.clientKey(parts.request(), terms.header());
    }

    @Override
    public Bytes fingerprint() {
        if (fingerprint == null) {
            fingerprint = routes.get(0).fingerprintAsReceived();
        }
        return fingerprint;
    }

    @Override
    public @Nullable Exception bindingFailure() {
        return bindingFailure;
    }

    void allowOnlyReplay(Exception bindingFailure) {
        this.bindingFailure = bindingFailure;
    }

    @Override
    public Results results(String operation, Placement placement, Object proxy) {
        // Retry advice outside idem's advice may call the handler a second time in this request.
        ifCalled(CallState::dropAttempt);
        HandlerValues values = new HandlerValues(starter.values(), operation, handler, guard.signature);
        ServletCall next = new ServletCall(
                new CallState(values, placement, proxy),
                parts,
                starter.renderer(),
                starter.limits().buffers());
        call = next;
        return next;
    }

    /** Returns the handler's call, or null if there is no exchange or the call has not reached idem's advice. */
    static @Nullable ServletCall callOf(@Nullable Exchange exchange) {
        return exchange == null ? null : exchange.call;
    }

    void ifCalled(Consumer<CallState> step) {
        ServletCall current = call;
        if (current != null) {
            step.accept(current.state);
        }
    }

    /**
     * Returns whether Spring will dispatch the request again with an asynchronous result. Spring does not do so for a
     * handler that calls {@code startAsync} itself, and such a handler writes its response outside the filter.
     */
    boolean expectsDispatch() {
        return WebAsyncUtils.getAsyncManager(parts.request()).isConcurrentHandlingStarted();
    }

    /**
     * Settles the record, and only then releases the response. In that order, a client that has seen the response can
     * always have it replayed.
     *
     * @param escaped what the filter chain has thrown, if anything
     */
    void finish(@Nullable Throwable escaped) throws IOException {
        try {
            parts.kept().dropBody();
            settle(escaped);
            if (escaped != null) {
                parts.held().discard();
            }
            parts.held().releaseWhole();
        } finally {
            parts.held().dropBody();
        }
    }

    private void settle(@Nullable Throwable escaped) throws IOException {
        ServletCall current = call;
        if (current == null) {
            return;
        }
        // The work is done and must be recorded, so the call is finished even if no turn is granted.
        Buffers.Turn turn = starter.limits()
                .buffers()
                .work
                .awaitTurn(current.state.isAnswered() ? 0 : parts.held().keptSize());
        try (turn) {
            current.finish(escaped);
        }
        // The result must not stay on the heap while a slow client reads.
        call = null;
    }

    private boolean isMultipart() {
        return WebUtils.getNativeRequest(parts.request(), MultipartRequest.class) != null;
    }
}

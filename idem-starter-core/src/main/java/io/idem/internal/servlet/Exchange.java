package io.idem.internal.servlet;

import io.idem.internal.http.CallState;
import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.aop.Placement;
import io.idem.internal.http.Buffers;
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

    /** The request and response as the handler gets them, and idem's wrappers inside them. */
    record Ends(HttpServletRequest request, HttpServletResponse response, GuardedRequest kept, HeldResponse held) {}

    private final ExchangeStarter shared;
    final Ends ends;
    final HandlerMethod handler;
    final Guard guard;
    private final Terms terms;
    private final List<RequestOnRoute> routes;
    private @Nullable Bytes fingerprint;
    private @Nullable Exception bindingFailure;
    private volatile @Nullable ServletCall call;

    Exchange(ExchangeStarter shared, Ends ends, HandlerMethod handler, Guard guard, Terms terms) {
        this.shared = shared;
        this.ends = ends;
        this.handler = handler;
        this.guard = guard;
        this.terms = terms;
        this.routes = RequestOnRoute.all(
                new ReceivedServletRequest(ends.kept(), ends.request()),
                shared.routes().of(handler));
    }

    void open() {
        if (!isMultipart() && (guard.fingerprintsRequest() || ServletForms.isForm(ends.kept()))) {
            ends.kept().keepBody(shared.limits(), this::fingerprintEarly);
        }
        ends.held().hold(shared.limits());
        ends.request().setAttribute(ATTRIBUTE, this);
    }

    /** Large bodies take turns. One that waited with its arguments bound would fill the heap with those. */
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
        ends.kept().takeForm();
        return ServletForms.clientKey(ends.request(), terms.header());
    }

    @Override
    public Bytes fingerprint() {
        if (fingerprint == null) {
            fingerprint = routes.get(0).asItCame();
        }
        return fingerprint;
    }

    @Override
    public @Nullable Exception bindingFailure() {
        return bindingFailure;
    }

    void mayOnlyBeAnswered(Exception bindingFailure) {
        this.bindingFailure = bindingFailure;
    }

    @Override
    public Results results(String operation, Placement placement, Object proxy) {
        // Retry advice further out may call the handler again.
        ifCalled(CallState::dropAttempt);
        HandlerValues values = new HandlerValues(shared.values(), operation, handler, guard.signature);
        ServletCall next = new ServletCall(
                new CallState(values, placement, proxy), ends, shared.renderer(), shared.limits().buffers());
        call = next;
        return next;
    }

    /** The handler's call in the request's exchange, if it has come that far. */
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
     * Whether Spring will bring the request back with a result. A handler that calls {@code startAsync} itself writes
     * past the filter.
     */
    boolean expectsDispatch() {
        return WebAsyncUtils.getAsyncManager(ends.request()).isConcurrentHandlingStarted();
    }

    /**
     * Settles the record, and only then lets the response go, so that whoever has seen it can have it replayed.
     *
     * @param escaped what the handler chain threw
     */
    void finish(@Nullable Throwable escaped) throws IOException {
        try {
            ends.kept().dropBody();
            settle(escaped);
            if (escaped != null) {
                ends.held().discard();
            }
            ends.held().releaseWhole();
        } finally {
            ends.held().dropBody();
        }
    }

    private void settle(@Nullable Throwable escaped) throws IOException {
        ServletCall current = call;
        if (current == null) {
            return;
        }
        // It goes on even without a turn, since the work is done.
        Buffers.Turn turn = shared.limits()
                .buffers()
                .work
                .awaitTurn(current.state.isAnswered() ? 0 : ends.held().keptSize());
        try (turn) {
            current.finish(escaped);
        }
        // The result must not stay on the heap while a slow client reads.
        call = null;
    }

    private boolean isMultipart() {
        return WebUtils.getNativeRequest(ends.request(), MultipartRequest.class) != null;
    }
}

package io.idem.internal.servlet;

import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.aop.Placement;
import io.idem.internal.blocking.Results;
import io.idem.spi.Bytes;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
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
    private final HandlerMethod handler;
    final Guard guard;
    private final Terms terms;
    private volatile @Nullable HandlerCall call;

    Exchange(ExchangeStarter shared, Ends ends, HandlerMethod handler, Guard guard, Terms terms) {
        this.shared = shared;
        this.ends = ends;
        this.handler = handler;
        this.guard = guard;
        this.terms = terms;
    }

    void open() {
        if (!isMultipart() && (guard.fingerprintsRequest() || Forms.isForm(ends.kept()))) {
            ends.kept().keepBody(shared.limits().requestBytes());
        }
        ends.held().hold(shared.limits().resultBytes());
        ends.request().setAttribute(ATTRIBUTE, this);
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
    public String route() {
        return Routes.of(ends.request());
    }

    @Override
    public @Nullable String clientKey() {
        ends.kept().takeForm();
        return Forms.clientKey(ends.request(), terms.header());
    }

    @Override
    public Bytes fingerprint() {
        try {
            return RequestFingerprint.of(ends.kept(), ends.request());
        } catch (IOException | ServletException e) {
            throw new UncheckedIOException("The request's body could not be read", new IOException(e));
        }
    }

    @Override
    public Results results(String operation, Placement placement, Object proxy) {
        // Retry advice further out may call the handler again.
        withCapture(ResponseCapture::drop);
        // A second proxy around idem's has advice that idem cannot see.
        boolean advisedOutside = placement.advisedOutside() || handler.getBean() != proxy;
        HandlerCall next = new HandlerCall(
                ends,
                new HandlerValues(shared.values(), operation, handler, guard.signature),
                new Placement(placement.ownTransaction(), advisedOutside, placement.postAuthorized()),
                shared.renderer());
        call = next;
        return next;
    }

    /** The handler's call in the request's exchange, if it has come that far. */
    static @Nullable HandlerCall callOf(@Nullable Exchange exchange) {
        return exchange == null ? null : exchange.call;
    }

    void withCapture(Consumer<ResponseCapture> step) {
        HandlerCall current = call;
        if (current != null) {
            current.withCapture(step);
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
        HandlerCall current = call;
        if (current != null) {
            current.finish(escaped);
        }
        if (escaped != null) {
            ends.held().discard();
        }
        ends.held().release();
    }

    private boolean isMultipart() {
        return WebUtils.getNativeRequest(ends.request(), MultipartRequest.class) != null;
    }
}

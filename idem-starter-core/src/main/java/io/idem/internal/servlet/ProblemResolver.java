package io.idem.internal.servlet;

import io.idem.IdempotencyException;
import io.idem.internal.config.RefusalTexts;
import io.idem.internal.http.ClientHeader;
import io.idem.internal.http.Problems;
import io.idem.internal.observation.CallListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.context.MessageSource;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.support.RequestContextUtils;
import org.springframework.web.util.DisconnectedClientHelper;

/**
 * Sees every exception before the other resolvers. It tells the guarded call about the exception, and answers a refusal
 * before a catch-all exception handler can swallow the refusal.
 */
public final class ProblemResolver implements HandlerExceptionResolver, CallListener, Ordered {

    private static final Logger log = LoggerFactory.getLogger(ProblemResolver.class);

    private static final String HAS_GUARDED_CALL = ProblemResolver.class.getName();

    private final MessageSource messages;
    private final Supplier<RefusalHandlers> applicationHandlers;
    private final ObjectProvider<HandlerExceptionResolver> resolvers;

    public ProblemResolver(ApplicationContext context) {
        this.messages = context;
        this.applicationHandlers = SingletonSupplier.of(() -> new RefusalHandlers(context));
        this.resolvers = context.getBeanProvider(HandlerExceptionResolver.class);
    }

    /** Marks the request as having a guarded call. The call may be to a service, from a handler that is not guarded. */
    @Override
    public Span started(String operation) {
        if (RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes) {
            try {
                attributes.setAttribute(HAS_GUARDED_CALL, true, RequestAttributes.SCOPE_REQUEST);
            } catch (IllegalStateException over) {
                // An executor has carried the attributes past the request's end.
            }
        }
        return Span.NONE;
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception exception) {
        ServletCall call = Exchange.callOf(Exchange.of(request));
        if (call != null) {
            call.failed(applicationHandlers.get().kindOf(request, handler, exception));
            if (call.state.replaySurvivesFailure()) {
                return new ModelAndView();
            }
        }
        if (response.isCommitted()) {
            return null;
        }
        IdempotencyException refusal = IdempotencyException.in(exception).orElse(null);
        if (refusal == null) {
            boolean looksLikeClientLeft = request.getAttribute(HAS_GUARDED_CALL) != null
                    && DisconnectedClientHelper.isClientDisconnectedException(exception);
            return looksLikeClientLeft ? resolveBrokenConnection(request, response, handler, exception) : null;
        }
        ClientHeader.retryAfter(refusal).ifPresent(header -> ClientHeaders.set(header, request, response));
        ModelAndView handled = applicationHandlers.get().resolveException(request, response, handler, refusal);
        if (handled != null) {
            return handled;
        }
        String detail = RefusalTexts.of(refusal, messages, RequestContextUtils.getLocale(request));
        try {
            if (Problems.wantsPage(request.getHeader(HttpHeaders.ACCEPT))) {
                request.setAttribute(Problems.ATTRIBUTE, Problems.membersOf(refusal, detail));
                response.sendError(refusal.status(), detail);
            } else {
                write(refusal, detail, response);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new ModelAndView();
    }

    /**
     * Keeps a broken connection from becoming an empty 200. Spring takes any "end of stream" or "connection reset" to
     * mean that the client has left, and writes nothing. If the connection was to a database or a gateway, the client
     * is still there and would see a success. So this method runs the other resolvers, and sends 500 if they write
     * nothing.
     */
    private ModelAndView resolveBrokenConnection(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception exception) {
        ModelAndView view = resolvers
                .orderedStream()
                .filter(other -> other != this)
                .flatMap(other -> Stream.ofNullable(other.resolveException(request, response, handler, exception)))
                .findFirst()
                .orElseGet(ModelAndView::new);
        if (view.isEmpty()
                && !response.isCommitted()
                && response.getStatus() < 300
                && response.getContentType() == null) {
            log.error("A connection broke in a request with a guarded call", exception);
            try {
                response.sendError(500);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return view;
    }

    static void write(IdempotencyException refusal, String detail, HttpServletResponse response) throws IOException {
        response.setStatus(refusal.status());
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.getOutputStream().write(Problems.json(Problems.membersOf(refusal, detail)));
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}

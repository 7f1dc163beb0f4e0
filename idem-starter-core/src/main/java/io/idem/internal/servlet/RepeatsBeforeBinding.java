package io.idem.internal.servlet;

import io.idem.IdempotencyException.ResultNotKept;
import io.idem.KeyScope;
import io.idem.internal.aop.GuardedCalls;
import io.idem.internal.http.HandlerTerms;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.ServletRequestBindingException;
import org.springframework.web.bind.annotation.SessionAttribute;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerAdapter;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/**
 * Answers a repeat whose arguments can no longer be bound, as when a {@code @Future} time has passed or the first call
 * has used up a session attribute. The call is done, and a binding error would tell the client that it is not. This
 * class is a handler adapter, so that it runs only after all of the application's interceptors have let the request in.
 */
public final class RepeatsBeforeBinding implements HandlerAdapter, Ordered {

    private final Supplier<List<HandlerAdapter>> others;
    private final HandlerTerms handlers;
    private final GuardedCalls calls;
    private final Renderer renderer;

    public RepeatsBeforeBinding(
            ObjectProvider<HandlerAdapter> adapters, HandlerTerms handlers, GuardedCalls calls, Renderer renderer) {
        this.handlers = handlers;
        this.others = SingletonSupplier.of(
                () -> adapters.orderedStream().filter(other -> other != this).toList());
        this.calls = calls;
        this.renderer = renderer;
    }

    @Override
    public boolean supports(Object handler) {
        return handler instanceof HandlerMethod method && handlers.guardOf(method) != null;
    }

    @Override
    public @Nullable ModelAndView handle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws Exception {
        HandlerAdapter adapter = adapterOf(handler);
        Exchange exchange = Exchange.of(request);
        try {
            return adapter.handle(request, response, handler);
        } catch (Exception failure) {
            if (exchange != null
                    && exchange.handler == handler
                    && request.getDispatcherType() != DispatcherType.ASYNC
                    && Exchange.callOf(exchange) == null
                    && (UnvalidatedArguments.isAboutContent(failure)
                            || lacksSessionAttribute(exchange.handler, failure))
                    && adapter instanceof RequestMappingHandlerAdapter spring
                    && answered(exchange, spring, failure)) {
                return null;
            }
            throw failure;
        }
    }

    private HandlerAdapter adapterOf(Object handler) {
        for (HandlerAdapter other : others.get()) {
            if (other.supports(handler)) {
                return other;
            }
        }
        throw new IllegalStateException("No adapter for " + handler);
    }

    private boolean answered(Exchange exchange, RequestMappingHandlerAdapter adapter, Exception failure)
            throws Exception {
        boolean needsArguments = exchange.guard.needsArgumentsForItsIdentity();
        if (!needsArguments && !calls.hasAnswerFor(exchange.guard, exchange, new Object[0])) {
            return false;
        }
        // A reactive method's advice runs only in a subscription, so the call below could not replay it.
        boolean reactive = exchange.guard.signature.isReactive();
        if (!needsArguments && (reactive || sessionMayHaveEnded(exchange, failure))) {
            throw new ResultNotKept();
        }
        UnvalidatedArguments arguments =
                sessionMayHaveEnded(exchange, failure) ? null : UnvalidatedArguments.of(exchange, adapter, failure);
        if (arguments == null
                || (needsArguments && !calls.hasAnswerFor(exchange.guard, exchange, arguments.values()))) {
            return false;
        }
        if (reactive) {
            throw new ResultNotKept();
        }
        exchange.allowOnlyReplay(failure);
        HandlerMethod handler = exchange.handler;
        Object value;
        try {
            // The call goes through the handler's proxy, so that method security and the application's aspects run.
            value = AopUtils.invokeJoinpointUsingReflection(handler.getBean(), handler.getMethod(), arguments.values());
        } catch (Error e) {
            throw e;
        } catch (Throwable thrown) {
            if (Exchange.callOf(exchange) == null && !arguments.complete()) {
                throw new ResultNotKept();
            }
            throw thrown instanceof Exception exception ? exception : new ServletException(thrown);
        }
        ServletCall call = Exchange.callOf(exchange);
        Object rendered = value instanceof CompletableFuture<?> future ? future.getNow(null) : value;
        return call != null
                && (call.state.isAnswered()
                        || renderer.render(handler, rendered, exchange.parts.request(), exchange.parts.response()));
    }

    private static boolean lacksSessionAttribute(HandlerMethod handler, Exception failure) {
        return failure.getClass() == ServletRequestBindingException.class
                && Stream.of(handler.getMethodParameters())
                        .anyMatch(each -> each.hasParameterAnnotation(SessionAttribute.class));
    }

    /**
     * Returns whether the binding may have failed because the user has signed out. Such a caller may learn that the
     * call is done, but must not get its response.
     */
    private static boolean sessionMayHaveEnded(Exchange exchange, Exception failure) {
        HttpServletRequest request = exchange.parts.request();
        return !UnvalidatedArguments.isAboutContent(failure)
                || (UnvalidatedArguments.lacksSessionModelAttribute(failure)
                        && (!request.isRequestedSessionIdValid()
                                || exchange.guard.annotation.scope() == KeyScope.GLOBAL));
    }

    /** Implements a method that Spring 6 requires and Spring 7 has removed. */
    @SuppressWarnings({"deprecation", "MissingOverride"})
    public long getLastModified(HttpServletRequest request, Object handler) {
        return -1;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}

package io.idem.internal.servlet;

import io.idem.internal.http.Limits;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.async.WebAsyncManager;
import org.springframework.web.context.request.async.WebAsyncUtils;

/**
 * Wraps the request and the response on guarded routes, and finishes the {@link Exchange} when the request comes back.
 * The wrappers stay idle until {@link ExchangeStarter} knows the handler. This filter comes last, so it sees the body
 * as the application's filters pass it on, and those filters see a replay as they saw the first response.
 */
public final class IdempotencyFilter implements Filter {

    private final RequestScreen routes;
    private final Limits limits;

    public IdempotencyFilter(RequestScreen routes, Limits limits) {
        this.routes = routes;
        this.limits = limits;
    }

    @Override
    public void doFilter(ServletRequest anyRequest, ServletResponse anyResponse, FilterChain chain)
            throws ServletException, IOException {
        HttpServletRequest request = (HttpServletRequest) anyRequest;
        HttpServletResponse response = (HttpServletResponse) anyResponse;
        Exchange open = Exchange.of(request);
        if (request.getDispatcherType() == DispatcherType.ERROR) {
            ErrorPage.render(request, response, chain, limits);
        } else if (open == null) {
            start(request, response, chain);
        } else if (request.getDispatcherType() == DispatcherType.ASYNC) {
            WebAsyncManager async = WebAsyncUtils.getAsyncManager(request);
            if (async.hasConcurrentResult()) {
                open.ifCalled(call -> call.workEnded(async.getConcurrentResult()));
            }
            run(request, response, chain);
        } else {
            forward(open, request, response, chain);
        }
    }

    /**
     * Sets the open exchange aside during a forward, because the target may be a guarded handler with its own exchange.
     */
    private void forward(Exchange from, HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        request.removeAttribute(Exchange.ATTRIBUTE);
        try {
            start(request, response, chain);
        } finally {
            request.setAttribute(Exchange.ATTRIBUTE, from);
        }
    }

    private void start(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (!routes.mayLeadToGuardedHandler(request)) {
            chain.doFilter(request, response);
            return;
        }
        Wrapping wrapping = Wrapping.of(request);
        request.setAttribute(Wrapping.ATTRIBUTE, wrapping);
        run(wrapping.passedOn(), new HeldResponse(response), chain);
    }

    private void run(HttpServletRequest request, ServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        Throwable escaped = null;
        try {
            chain.doFilter(request, response);
        } catch (ServletException | IOException | RuntimeException | Error e) {
            escaped = e;
            throw e;
        } finally {
            Exchange exchange = Exchange.of(request);
            if (exchange != null) {
                finish(exchange, request, escaped);
            }
        }
    }

    private static void finish(Exchange exchange, HttpServletRequest request, @Nullable Throwable escaped)
            throws IOException {
        if (escaped == null && request.isAsyncStarted()) {
            boolean comesBack = exchange.expectsDispatch();
            request.getAsyncContext().addListener(new Abandonment(exchange, comesBack));
            if (!comesBack) {
                exchange.parts.held().release();
            }
            return;
        }
        request.removeAttribute(Exchange.ATTRIBUTE);
        exchange.finish(escaped);
    }

    /**
     * Ends an asynchronous request that the container has given up on. The container does not stop the handler's work,
     * so the outcome of that work is unknown.
     */
    private record Abandonment(Exchange exchange, boolean comesBack) implements AsyncListener {

        @Override
        public void onTimeout(AsyncEvent event) {
            fail(new TimeoutException("The asynchronous request timed out"));
        }

        @Override
        public void onError(AsyncEvent event) {
            fail(new ClosedChannelException());
        }

        @Override
        public void onComplete(AsyncEvent event) {
            if (comesBack) {
                // This has no effect if the request did come back, because the call was finished then.
                fail(new ClosedChannelException());
            }
            exchange.ifCalled(call -> call.end(false));
            exchange.parts.kept().dropBody();
            exchange.parts.held().dropBody();
        }

        @Override
        public void onStartAsync(AsyncEvent event) {
            // The filter adds a new listener each time the request becomes asynchronous.
        }

        private void fail(Throwable failure) {
            exchange.ifCalled(call -> call.workEnded(failure));
        }
    }
}

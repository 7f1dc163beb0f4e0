package io.idem.internal.webflux;

import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.aop.ReactiveCalls;
import io.idem.internal.http.GuardedRoutes;
import io.idem.internal.http.HandlerTerms;
import io.idem.internal.http.Limits;
import io.idem.internal.http.PathRule;
import io.idem.internal.http.Route;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.StringUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Runs before the adapters of all handlers. It takes over the exchange of a guarded handler. For any other handler, it
 * keeps a catch-all exception handler from swallowing a guarded service's refusal.
 */
public record GuardingAdapter(
        HandlerTerms handlers,
        GuardedRoutes routes,
        ExchangeRequests exchangeRequests,
        Dispatch dispatch,
        Refusals refusals,
        ReactiveCalls calls,
        Limits limits)
        implements HandlerAdapter, Ordered {

    /** This attribute is set while a rule guards the exchange, so that a forward is not guarded a second time. */
    private static final String BY_RULE = GuardingAdapter.class.getName();

    /**
     * Names the operation where the handler has no pattern. The rule's own pattern is not used, because editing the
     * rule would then make all keys new.
     */
    private static final String ANY_PATH = "/**";

    private static final String GATEWAY = "org.springframework.cloud.gateway.handler.FilteringWebHandler";

    public GuardingAdapter {
        if (!handlers.rules().isEmpty()) {
            // The guard is made now, or the first requests would wait for each other on their event loops.
            handlers.guards().wholeRoute();
        }
    }

    @Override
    public boolean supports(Object handler) {
        return dispatch.adapterOf(handler) != null;
    }

    @Override
    public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
        GuardedExchange guarded = guard(exchange, handler);
        if (guarded != null) {
            return Mono.just(Answering.resultOf(
                    handler, guarded.run().contextWrite(exchangeRequests.enter(guarded.exchange, guarded))));
        }
        // idem renders the result of an unguarded handler too. The handler's publisher is subscribed to only during the
        // rendering, and a guarded service in it must find this exchange in the context.
        Function<Context, Context> webRequest = exchangeRequests.enter(exchange, null);
        return dispatch.invoke(exchange, handler)
                .map(result -> dispatch.render(exchange, result)
                        .onErrorResume(failure -> failed(exchange, handler, result.getExceptionHandler(), failure)))
                .onErrorResume(
                        failure -> dispatch.isUnhandledRefusal(exchange, handler, failure),
                        refusal -> Mono.just(refusals.handle(exchange, refusal)))
                .map(writing -> Answering.resultOf(handler, writing.contextWrite(webRequest)))
                .contextWrite(webRequest);
    }

    private Mono<Void> failed(
            ServerWebExchange exchange, Object handler, @Nullable DispatchExceptionHandler own, Throwable failure) {
        if (dispatch.isUnhandledRefusal(exchange, handler, failure)) {
            return refusals.handle(exchange, failure);
        }
        ClientHeaders.setRetryAfter(failure, exchange);
        return own == null ? Mono.error(failure) : dispatch.handleFailure(exchange, own, failure);
    }

    private @Nullable GuardedExchange guard(ServerWebExchange exchange, Object handler) {
        ServerHttpRequest request = exchange.getRequest();
        String method = request.getMethod().name();
        String path = request.getPath().pathWithinApplication().value();
        HandlerMethod controller = handler instanceof HandlerMethod own ? own : null;
        Guard advised = controller == null ? null : handlers.guardOf(controller);
        boolean forwarded = handler.getClass().getName().equals(GATEWAY);
        PathRule rule = controller != null ? null : handlers.ruleFor(method, path);
        if (forwarded && rule == null) {
            // A gateway's routes match with and without a trailing slash.
            rule = handlers.ruleFor(method, StringUtils.trimTrailingCharacter(path, '/'));
        }
        HttpCall.Terms terms = controller != null
                ? handlers.of(controller, advised, method, path)
                : rule == null ? null : rule.terms();
        boolean annotated = advised != null && !advised.byRule;
        if (terms == null || (!annotated && exchange.getAttribute(BY_RULE) != null)) {
            return null;
        }
        if (advised != null) {
            // The rule is noted here too, for a handler that was mapped after the application started.
            advised.noteRule();
        }
        Object pattern = exchange.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE);
        Route route = new Route(method, forwarded || pattern == null ? ANY_PATH : String.valueOf(pattern));
        Bodies bodies = new Bodies(limits);
        // A gateway may choose the back end by the host, so the host goes into the fingerprint.
        KeptRequest kept = new KeptRequest(
                exchange,
                route,
                forwarded ? "//" + String.valueOf(request.getURI().getHost()).toLowerCase(Locale.ROOT) : "",
                bodies);
        Guard guard = advised != null ? advised : handlers.guards().wholeRoute();
        if (runsUnguarded(guard, terms, kept)) {
            return null;
        }
        if (!annotated) {
            exchange.getAttributes().put(BY_RULE, true);
        }
        GuardedExchange.Kind kind = advised != null
                ? GuardedExchange.Kind.ADVISED
                : forwarded
                        ? GuardedExchange.Kind.FORWARDED
                        : controller != null ? GuardedExchange.Kind.PLAIN_METHOD : GuardedExchange.Kind.FUNCTIONAL;
        return new GuardedExchange(
                this, new HeldExchange(exchange, kept, dispatch.codecs(), bodies), handler, kind, guard, terms);
    }

    /** A request that need not have a key, and has none, is spared the buffers and their limits. */
    private boolean runsUnguarded(Guard guard, HttpCall.Terms terms, KeptRequest request) {
        return guard.letsKeylessPass(terms)
                && request.getHeaders().getFirst(terms.header()) == null
                && !(request.mayHaveFields() && request.declaredLength() <= limits.requestBytes());
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}

package io.idem.internal.webflux;

import io.idem.internal.http.HandlerTerms;
import io.idem.internal.reactive.Trail;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.util.CollectionUtils;
import org.springframework.web.filter.reactive.ServerWebExchangeContextFilter;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.server.session.CookieWebSessionIdResolver;
import org.springframework.web.server.session.WebSessionIdResolver;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Puts each request into its subscriber's context, where guarded methods and the application's resolvers find it. */
public record ExchangeRequests(HandlerTerms handlers, Optional<WebSessionIdResolver> sessionIds)
        implements WebFilter, Ordered {

    private static final WebSessionIdResolver USUAL_IDS = new CookieWebSessionIdResolver();

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        return chain.filter(exchange).contextWrite(enter(exchange, null));
    }

    /**
     * Puts the exchange into the context. This is done again for the handler, because a filter may replace the
     * exchange.
     */
    Function<Context, Context> enter(ServerWebExchange exchange, @Nullable GuardedExchange guarded) {
        return context -> context.put(Trail.REQUEST, new ExchangeRequest(this, exchange, guarded, null))
                .put(ServerWebExchangeContextFilter.EXCHANGE_CONTEXT_ATTRIBUTE, exchange);
    }

    @Nullable
    String sessionSentWith(ServerWebExchange exchange) {
        return CollectionUtils.firstElement(sessionIds.orElse(USUAL_IDS).resolveSessionIds(exchange));
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}

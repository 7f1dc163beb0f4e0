package io.idem.internal.watch;

import io.idem.internal.effect.EffectFrame;
import io.idem.internal.reactive.Workers;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Watches what Spring Cloud Gateway forwards. It stands just before the routing, so it sees each try of a retry filter. */
public final class GatewayWatch implements GlobalFilter, Ordered {

    /** The exchange's attribute that says that a guarded request has been passed on. */
    public static final String FORWARDED = "io.idem.forwarded";

    private final Harmless harmless;
    private final Workers workers;

    public GatewayWatch(Harmless harmless, Workers workers) {
        this.harmless = harmless;
        this.workers = workers;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        return Mono.deferContextual(context -> {
            EffectFrame frame = workers.frameIn(context);
            URI target = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR);
            if (frame == null || target == null) {
                return chain.filter(exchange);
            }
            exchange.getAttributes().put(FORWARDED, true);
            if (!String.valueOf(target.getScheme()).matches("(?i)https?")
                    || ServerWebExchangeUtils.isAlreadyRouted(exchange)) {
                frame.noteUnfollowed();
                return chain.filter(exchange);
            }
            WatchedRequest watched = new WatchedRequest(
                    frame, harmless, exchange.getRequest().getMethod().name(), target.toString(), List.of(), false);
            // A call at a gateway is leased, so this needs no mark, and does not block.
            watched.begin();
            // A repeat may not take the compression that this client takes.
            return chain.filter(exchange.mutate()
                            .request(request ->
                                    request.headers(headers -> headers.set(HttpHeaders.ACCEPT_ENCODING, "identity")))
                            .build())
                    .doOnSuccess(none -> watched.answered(
                            Objects.requireNonNullElse(exchange.getResponse().getStatusCode(), HttpStatus.OK)
                                    .value()))
                    .doOnError(watched::failed)
                    .doOnCancel(() -> watched.cancelled(false));
        });
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 1;
    }
}

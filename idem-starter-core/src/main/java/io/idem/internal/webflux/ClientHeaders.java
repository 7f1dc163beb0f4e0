package io.idem.internal.webflux;

import io.idem.IdempotencyException;
import io.idem.internal.http.ClientHeader;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;

/** Puts idem's own headers on a WebFlux response. */
final class ClientHeaders {

    private ClientHeaders() {}

    /** Sets {@code Retry-After} if the failure is a refusal that a retry may overcome. */
    static void setRetryAfter(Throwable failure, ServerWebExchange exchange) {
        IdempotencyException.in(failure).flatMap(ClientHeader::retryAfter).ifPresent(header -> set(header, exchange));
    }

    /** A failure can pass several of idem's hooks, so a header that is there already is left alone. */
    static void set(ClientHeader header, ServerWebExchange exchange) {
        HttpHeaders headers = exchange.getResponse().getHeaders();
        if (!exchange.getResponse().isCommitted() && headers.getFirst(header.name()) == null) {
            header.write(exchange.getRequest().getHeaders().getOrigin(), headers::set, headers::add);
        }
    }
}

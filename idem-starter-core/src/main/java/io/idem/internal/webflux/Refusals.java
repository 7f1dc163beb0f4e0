package io.idem.internal.webflux;

import io.idem.IdempotencyException;
import io.idem.internal.config.RefusalTexts;
import io.idem.internal.http.Problems;
import java.util.Locale;
import java.util.Objects;
import org.springframework.context.ApplicationContext;
import org.springframework.context.MessageSource;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

/**
 * Writes the response to a refusal. As an exception handler, it also gets refusals from functional routes and filters.
 */
public final class Refusals implements WebExceptionHandler, Ordered {

    private final MessageSource messages;

    public Refusals(ApplicationContext context) {
        this.messages = context;
    }

    @Override
    public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
        IdempotencyException refusal = IdempotencyException.in(failure).orElse(null);
        ServerHttpResponse response = exchange.getResponse();
        if (refusal == null || response.isCommitted()) {
            return Mono.error(failure);
        }
        ClientHeaders.setRetryAfter(refusal, exchange);
        String detail = RefusalTexts.of(
                refusal,
                messages,
                Objects.requireNonNullElse(exchange.getLocaleContext().getLocale(), Locale.ENGLISH));
        if (Problems.wantsPage(exchange.getRequest().getHeaders().getFirst(HttpHeaders.ACCEPT))) {
            exchange.getAttributes().put(Problems.ATTRIBUTE, Problems.membersOf(refusal, detail));
            return Mono.error(new ResponseStatusException(HttpStatusCode.valueOf(refusal.status()), detail));
        }
        response.setStatusCode(HttpStatusCode.valueOf(refusal.status()));
        response.getHeaders().setContentType(MediaType.APPLICATION_PROBLEM_JSON);
        return response.writeWith(Mono.fromSupplier(
                () -> response.bufferFactory().wrap(Problems.json(Problems.membersOf(refusal, detail)))));
    }

    /** Runs before Spring Boot's error page, whose order is -1. */
    @Override
    public int getOrder() {
        return -2;
    }
}

package io.idem.internal.webflux;

import io.idem.ReactiveIdempotency;
import io.idem.internal.http.Problems;
import java.time.Duration;
import java.util.Set;
import java.util.function.Function;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.reactive.result.method.RequestMappingInfo;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerMapping;
import reactor.core.publisher.Mono;

/** {@code POST /idem/tokens/{name}} under WebFlux. */
public record ReactiveTokenEndpoint(
        Set<String> operations, ReactiveIdempotency tokens, Function<String, Duration> ttl) {

    /** Adds the endpoint among the application's own handlers, if a method takes tokens. */
    public void registerIn(RequestMappingHandlerMapping mappings, String path) {
        if (!operations.isEmpty()) {
            mappings.registerMapping(
                    RequestMappingInfo.paths(StringUtils.trimTrailingCharacter(path, '/') + "/{name}")
                            .methods(RequestMethod.POST)
                            .build(),
                    this,
                    ClassUtils.getMethod(ReactiveTokenEndpoint.class, "issue", String.class, ServerHttpResponse.class));
        }
    }

    public Mono<Void> issue(@PathVariable("name") String name, ServerHttpResponse response) {
        response.getHeaders().setCacheControl("no-store");
        if (!operations.contains(name)) {
            response.setStatusCode(HttpStatus.NOT_FOUND);
            return response.setComplete();
        }
        response.getHeaders().setContentType(MediaType.APPLICATION_JSON);
        return response.writeWith(tokens.issueToken(name)
                .map(token -> response.bufferFactory().wrap(Problems.tokenJson(token, ttl.apply(name)))));
    }
}

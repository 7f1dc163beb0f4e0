package io.idem.internal.servlet;

import io.idem.IdempotencyTokens;
import io.idem.internal.http.Problems;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.function.Function;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** Serves {@code POST /idem/tokens/{name}}. It writes its own JSON, so that no response envelope changes the shape. */
public record TokenEndpoint(Set<String> operations, IdempotencyTokens tokens, Function<String, Duration> ttl) {

    /**
     * Adds the endpoint if any method takes tokens. The endpoint goes among the application's own handlers, so that the
     * application's interceptors and CORS settings apply.
     */
    public static void register(
            RequestMappingHandlerMapping mappings,
            String path,
            Set<String> operations,
            IdempotencyTokens tokens,
            Function<String, Duration> ttl) {
        if (!operations.isEmpty()) {
            new TokenEndpoint(operations, tokens, ttl).registerIn(mappings, path);
        }
    }

    private void registerIn(RequestMappingHandlerMapping mappings, String path) {
        mappings.registerMapping(
                RequestMappingInfo.paths(StringUtils.trimTrailingCharacter(path, '/') + "/{name}")
                        .methods(RequestMethod.POST)
                        .options(mappings.getBuilderConfiguration())
                        .build(),
                this,
                ClassUtils.getMethod(TokenEndpoint.class, "issue", String.class, HttpServletResponse.class));
    }

    public void issue(@PathVariable("name") String name, HttpServletResponse response) throws IOException {
        response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
        if (!operations.contains(name)) {
            // Behind Spring Security, the error page of a sendError would turn this status into 401.
            response.setStatus(HttpServletResponse.SC_NOT_FOUND);
            return;
        }
        byte[] body = Problems.tokenJson(tokens.issue(name), ttl.apply(name));
        response.setContentType(MediaType.APPLICATION_JSON_VALUE);
        response.getOutputStream().write(body);
    }
}

package io.idem.internal.endpoint;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Adds Spring Security's CSRF token to an answer, because the console must send that token with each change. */
public interface CsrfTokens {

    /** Returns the answer's body, or under WebFlux a {@code Mono} of the body. */
    Object addTo(Map<String, Object> answer);

    final class InServlets implements CsrfTokens {

        @Override
        public Object addTo(Map<String, Object> answer) {
            RequestAttributes request = RequestContextHolder.getRequestAttributes();
            return with(
                    answer,
                    request == null
                            ? null
                            : request.getAttribute(
                                    "org.springframework.security.web.csrf.CsrfToken",
                                    RequestAttributes.SCOPE_REQUEST));
        }
    }

    final class InWebFlux implements CsrfTokens {

        /** Spring Security puts the exchange into the subscriber's context, which is the only way from an endpoint to the request. */
        @Override
        public Object addTo(Map<String, Object> answer) {
            return Mono.deferContextual(
                            context -> Mono.justOrEmpty(context.<ServerWebExchange>getOrEmpty(ServerWebExchange.class)))
                    .flatMap(exchange -> exchange.<Mono<?>>getAttributeOrDefault(
                            "org.springframework.security.web.server.csrf.CsrfToken", Mono.empty()))
                    .map(token -> with(answer, token))
                    .defaultIfEmpty(answer);
        }
    }

    /** The two web stacks have a token type each, with the same getters. */
    private static Map<String, Object> with(Map<String, Object> answer, @Nullable Object token) {
        Map<String, Object> all = new LinkedHashMap<>(answer);
        if (token != null) {
            BeanWrapper properties = PropertyAccessorFactory.forBeanPropertyAccess(token);
            all.put("csrfHeader", String.valueOf(properties.getPropertyValue("headerName")));
            all.put("csrfToken", String.valueOf(properties.getPropertyValue("token")));
        }
        return all;
    }
}

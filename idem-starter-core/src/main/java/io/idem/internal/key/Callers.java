package io.idem.internal.key;

import io.idem.IdempotencyCallerResolver;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Finds the caller of the call on this thread. */
public record Callers(
        @Nullable IdempotencyCallerResolver resolver,
        @Nullable String header,
        RequestFacts.Source requests) {

    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.core.context.SecurityContextHolder", Callers.class.getClassLoader());

    public Caller current() {
        RequestFacts request = requests.current();
        String name = resolver != null ? resolver.currentCaller() : principalAndHeader(request);
        if (StringUtils.hasText(name)) {
            return Caller.named(name, request == null ? "" : request.address());
        }
        return request == null ? Caller.named(null, "") : request.unidentified();
    }

    private @Nullable String principalAndHeader(@Nullable RequestFacts request) {
        String principal = SECURITY ? Security.principal() : null;
        if (principal == null && request != null) {
            principal = request.principal();
        }
        String value = !StringUtils.hasText(header) || request == null ? null : request.header(header);
        if (!StringUtils.hasText(value)) {
            return principal;
        }
        return Objects.toString(principal, "") + "#"
                + new Digest().add(value).shortened().hex();
    }

    private static final class Security {

        private static final AuthenticationTrustResolverImpl TRUST = new AuthenticationTrustResolverImpl();

        static @Nullable String principal() {
            Authentication authentication = SecurityContextHolder.getContext().getAuthentication();
            return TRUST.isAuthenticated(authentication) ? authentication.getName() : null;
        }
    }
}

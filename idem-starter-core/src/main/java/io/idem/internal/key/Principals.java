package io.idem.internal.key;

import java.lang.reflect.Method;
import java.security.Principal;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AbstractAuthenticationToken;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.AuthenticatedPrincipal;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.security.oauth2.core.OAuth2AuthenticatedPrincipal;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What Spring Security's and Shiro's principals say about a user. */
final class Principals {

    private static final ClassLoader LOADER = Principals.class.getClassLoader();
    private static final boolean SECURITY =
            ClassUtils.isPresent("org.springframework.security.core.context.SecurityContextHolder", LOADER);
    private static final boolean OAUTH =
            ClassUtils.isPresent("org.springframework.security.oauth2.core.ClaimAccessor", LOADER);

    private Principals() {}

    static @Nullable Principal current(@Nullable RequestFacts request) {
        Principal principal = SECURITY ? Security.current() : null;
        return principal != null || request == null ? principal : request.principal();
    }

    /** The user object, if the principal's name is only its {@code toString}: an identity hash, or all of its fields. */
    static @Nullable Object namelessUserIn(Principal principal) {
        Object user = principal.getClass().getName().startsWith("org.apache.shiro.")
                ? property(principal, "getObject")
                : SECURITY ? Security.printedUserIn(principal) : null;
        boolean isName =
                user instanceof CharSequence || user instanceof Number || user instanceof UUID || user instanceof Enum;
        return isName ? null : user;
    }

    /** Null where it is the identity hash, or fails. */
    static @Nullable String printed(Object user) {
        try {
            return ClassUtils.getMethod(user.getClass(), "toString").getDeclaringClass() == Object.class
                    ? null
                    : user.toString();
        } catch (RuntimeException lazyOrBroken) {
            return null;
        }
    }

    static @Nullable String issuerOf(Principal principal) {
        return SECURITY && OAUTH ? OAuth.issuerOf(principal) : null;
    }

    private static @Nullable Object property(Object owner, String getter) {
        Method method = ReflectionUtils.findMethod(owner.getClass(), getter);
        return method != null && method.trySetAccessible() ? ReflectionUtils.invokeMethod(method, owner) : null;
    }

    private static final class Security {

        private static final AuthenticationTrustResolverImpl TRUST = new AuthenticationTrustResolverImpl();

        static @Nullable Principal current() {
            Authentication authentication = SecurityContextHolder.getContext().getAuthentication();
            return TRUST.isAuthenticated(authentication) ? authentication : null;
        }

        static @Nullable Object printedUserIn(Principal principal) {
            if (!(principal instanceof Authentication authentication)) {
                return null;
            }
            Object user = authentication.getPrincipal();
            if (user == null
                    || user instanceof UserDetails
                    || user instanceof AuthenticatedPrincipal
                    || user instanceof Principal) {
                return null;
            }
            Class<?> namer = Objects.requireNonNull(ReflectionUtils.findMethod(principal.getClass(), "getName"))
                    .getDeclaringClass();
            return namer == AbstractAuthenticationToken.class || Objects.equals(principal.getName(), user.toString())
                    ? user
                    : null;
        }
    }

    private static final class OAuth {

        static @Nullable String issuerOf(Principal principal) {
            if (!(principal instanceof Authentication authentication)) {
                return null;
            }
            // A converter may put a user of its own in the token's place, and keep the token elsewhere.
            return Stream.of(
                            authentication.getPrincipal(), authentication.getCredentials(), authentication.getDetails())
                    .flatMap(part -> Stream.ofNullable(issuerIn(part)))
                    .findFirst()
                    .or(() -> Optional.ofNullable(property(authentication, "getAuthorizedClientRegistrationId")))
                    .map(Object::toString)
                    .orElse(null);
        }

        private static @Nullable Object issuerIn(@Nullable Object part) {
            if (part instanceof ClaimAccessor token) {
                return token.getClaims().get("iss");
            }
            return part instanceof OAuth2AuthenticatedPrincipal user
                    ? user.getAttributes().get("iss")
                    : null;
        }
    }
}

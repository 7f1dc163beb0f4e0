package io.idem.internal.key;

import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.util.ClassUtils;

/** Asks Spring Security who is signed in, and shows it a caller's name while the finisher works for that caller. */
public final class SignedIn {

    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.core.context.SecurityContextHolder", SignedIn.class.getClassLoader());

    private SignedIn() {}

    /** The name as the application knows it, without the digest of {@code idem.caller.header}. Null if nothing else is left. */
    public static @Nullable String nameOf(@Nullable String caller) {
        String name = caller == null ? "" : caller.replaceFirst("#\\p{XDigit}{32}$", "");
        return name.isEmpty() ? null : name;
    }

    /** The name of whoever is signed in on this thread. Empty if nobody is. */
    public static String currentName() {
        return SECURITY ? Security.currentName() : "";
    }

    /** Whether the principal stands for a person or a program that has signed in, and not for an anonymous visitor. */
    public static boolean isSomebody(@Nullable Principal principal) {
        return principal != null && !(SECURITY && Security.isNobody(principal));
    }

    public static boolean hasAuthority(Principal principal, String authority) {
        return SECURITY && Security.hasAuthority(principal, authority);
    }

    /** Runs the work under the name, with no credentials and no authorities. Call it on a thread on which nobody is signed in. */
    public static void as(@Nullable String name, Runnable work) {
        if (SECURITY && name != null) {
            Security.as(name, work);
        } else {
            work.run();
        }
    }

    /** Apart, so that Spring Security stays optional. */
    private static final class Security {

        static String currentName() {
            Authentication current = SecurityContextHolder.getContext().getAuthentication();
            return current == null || isNobody(current) ? "" : current.getName();
        }

        static boolean isNobody(Principal principal) {
            return principal instanceof Authentication user
                    && (!user.isAuthenticated() || user instanceof AnonymousAuthenticationToken);
        }

        static boolean hasAuthority(Principal principal, String authority) {
            return principal instanceof Authentication user
                    && user.getAuthorities().stream().anyMatch(granted -> authority.equals(granted.getAuthority()));
        }

        static void as(String name, Runnable work) {
            SecurityContextHolder.setContext(
                    new SecurityContextImpl(UsernamePasswordAuthenticationToken.authenticated(name, null, List.of())));
            try {
                work.run();
            } finally {
                SecurityContextHolder.clearContext();
            }
        }
    }
}

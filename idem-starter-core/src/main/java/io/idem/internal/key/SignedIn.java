package io.idem.internal.key;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.util.ClassUtils;

/** Shows Spring Security a caller's name, with no credentials and no authorities, while the finisher works for that caller. */
public final class SignedIn {

    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.core.context.SecurityContextHolder", SignedIn.class.getClassLoader());

    private SignedIn() {}

    /** The name as the application knows it, without the digest of {@code idem.caller.header}. Null if nothing else is left. */
    public static @Nullable String nameOf(@Nullable String caller) {
        String name = caller == null ? "" : caller.replaceFirst("#\\p{XDigit}{32}$", "");
        return name.isEmpty() ? null : name;
    }

    /** Call it on a thread on which nobody is signed in. */
    public static void as(@Nullable String name, Runnable work) {
        if (SECURITY && name != null) {
            Security.as(name, work);
        } else {
            work.run();
        }
    }

    /** Apart, so that Spring Security stays optional. */
    private static final class Security {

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

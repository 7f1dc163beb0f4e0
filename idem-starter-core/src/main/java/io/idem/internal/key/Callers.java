package io.idem.internal.key;

import io.idem.IdempotencyCallerResolver;
import io.idem.KeyScope;
import java.security.Principal;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.util.StringUtils;

/** Finds the caller of the call on this thread. */
public final class Callers {

    private final @Nullable IdempotencyCallerResolver resolver;
    private final @Nullable String header;
    private final RequestFacts.Source requests;
    private final AtomicBoolean advised = new AtomicBoolean();

    public Callers(
            @Nullable IdempotencyCallerResolver resolver, @Nullable String header, RequestFacts.Source requests) {
        this.resolver = resolver;
        this.header = header;
        this.requests = requests;
    }

    /** Reads this thread's state. */
    public Sender sender() {
        RequestFacts request = requests.current();
        return new Sender(
                resolver == null ? null : resolver.currentCaller(),
                resolver == null ? Principals.current(request) : null,
                !StringUtils.hasText(header) || request == null ? null : request.header(header),
                request == null ? "" : request.address(),
                request == null ? () -> Caller.named(null, null, "") : request::unidentified);
    }

    public Caller current(KeyScope scope) {
        Origin origin = Origin.current();
        Sender sender = origin != null ? origin.sender() : sender();
        if (resolver != null) {
            return caller(sender.resolved(), null, sender);
        }
        Principal principal = sender.principal();
        String value = sender.header();
        String suffix = StringUtils.hasText(value)
                ? "#" + new Digest().add(value).shortened().hex()
                : "";
        if (principal == null) {
            return caller(suffix, null, sender);
        }
        Object nameless = Principals.namelessUserIn(principal);
        return nameless == null
                ? caller(Objects.toString(principal.getName(), "") + suffix, Principals.issuerOf(principal), sender)
                : withoutName(nameless, suffix, scope, sender);
    }

    private static Caller caller(@Nullable String name, @Nullable String issuer, Sender sender) {
        return StringUtils.hasText(name)
                ? Caller.named(name, issuer, sender.address())
                : sender.unidentified().get();
    }

    /** Somebody has signed in, so the answer is not for everybody. The caller's header is not enough: many may share it. */
    private Caller withoutName(Object user, String suffix, KeyScope scope, Sender sender) {
        Caller known = sender.unidentified().get();
        if (scope == KeyScope.GLOBAL) {
            return known;
        }
        if (!advised.getAndSet(true)) {
            LoggerFactory.getLogger(Callers.class)
                    .warn(
                            "The principal is a {}, which has no name, so idem knows its callers by their credentials only."
                                    + " Add an IdempotencyCallerResolver bean that returns the user's id.",
                            user.getClass().getName());
        }
        boolean hasCredentials = known.authorization() != null || known.session() != null;
        String authorization = suffix.isEmpty() || !hasCredentials
                ? known.authorization()
                : Objects.toString(known.authorization(), "") + suffix;
        String printed = Principals.printed(user);
        return new Caller(
                null,
                null,
                authorization,
                known.session(),
                known.nextSession(),
                known.address(),
                true,
                printed == null ? null : printed + suffix);
    }
}

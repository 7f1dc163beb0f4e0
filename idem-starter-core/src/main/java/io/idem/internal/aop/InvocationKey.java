package io.idem.internal.aop;

import io.idem.IdempotencyException.KeyMissing;
import io.idem.KeyScope;
import io.idem.KeySource;
import io.idem.internal.key.Caller;
import io.idem.internal.key.Callers;
import io.idem.internal.key.Identities;
import io.idem.internal.key.Identity;
import io.idem.internal.key.ValueFingerprint;
import io.idem.internal.key.Variants;
import io.idem.internal.token.Tokens;
import io.idem.spi.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** Reads one invocation's key and request, from its arguments or from the HTTP request that it answers. */
final class InvocationKey {

    private final Guard guard;
    private final @Nullable Object[] arguments;
    private final @Nullable HttpCall http;
    private final HttpCall.@Nullable Surrounding surrounding;

    private @Nullable String text;

    InvocationKey(
            Guard guard,
            @Nullable Object[] arguments,
            @Nullable HttpCall http,
            HttpCall.@Nullable Surrounding surrounding) {
        this.guard = guard;
        this.arguments = arguments;
        this.http = http;
        this.surrounding = surrounding;
    }

    boolean isRequired() {
        return guard.annotation.source() == KeySource.CONTENT
                || (http != null ? http.terms().required() : guard.annotation.required() && !guard.byRule);
    }

    @Nullable
    String text() {
        text = text != null ? text : read();
        return text;
    }

    private @Nullable String read() {
        if (guard.key != null) {
            return guard.key.text(arguments);
        }
        return http != null ? http.clientKey() : surrounding != null ? surrounding.clientKey() : null;
    }

    /** The call's identity, with the other forms in which it may have been recorded. */
    Identity identify(String name, Identities identities, Tokens tokens, Callers callers) {
        if (!isRequired() && text() == null) {
            return identities.unrepeatable(name);
        }
        requireKey(name);
        Caller caller = callers.current(guard.annotation.scope());
        Bytes fingerprint = fingerprint();
        if (surrounding != null) {
            surrounding.begin(name, fingerprint);
        }
        Identifier identifier = (operation, who, request) -> identify(operation, identities, tokens, who, request);
        return Variants.identify(
                caller,
                who -> identifier.of(name, who, fingerprint),
                this::alsoHas,
                own -> routes(own, caller, identifier));
    }

    private interface Identifier {
        Identity of(String operation, Caller caller, Bytes fingerprint);
    }

    private List<Variants.Route> routes(Identity own, Caller caller, Identifier identifier) {
        List<? extends HttpCall.Way> routes = http == null ? List.of() : http.routes();
        if (routes.size() < 2 || (!guard.name.isEmpty() && guard.fingerprint != null)) {
            return List.of();
        }
        List<Variants.Route> all =
                new ArrayList<>(List.of(new Variants.Route(routes.get(0).name(), own.id(), () -> own)));
        for (HttpCall.Way route : routes.subList(1, routes.size())) {
            String operation = guard.name.isEmpty() ? route.name() : guard.name;
            Supplier<Identity> there = SingletonSupplier.of(() -> identifier.of(
                    operation,
                    caller,
                    guard.fingerprint != null
                            ? own.fingerprint()
                            : route.fingerprints().get(0)));
            // Only the id of CONTENT depends on the fingerprint, which takes a pass over the body.
            Identity withItsId = own.keyed() ? identifier.of(operation, caller, own.fingerprint()) : there.get();
            all.add(new Variants.Route(route.name(), withItsId.id(), there));
        }
        return all;
    }

    private boolean alsoHas(Bytes fingerprint) {
        if (http == null || guard.fingerprint != null) {
            return ValueFingerprint.hadBefore(request(), fingerprint);
        }
        return http.routes().size() > 1
                && http.routes().stream().anyMatch(route -> route.fingerprints().contains(fingerprint));
    }

    private void requireKey(String name) {
        if (guard.annotation.source() != KeySource.CONTENT && text() == null) {
            String header = http != null ? http.terms().header() : surrounding != null ? surrounding.header() : null;
            throw guard.key != null
                    ? new KeyMissing("business", name)
                    : header == null
                            ? new KeyMissing("request", name)
                            : new KeyMissing(guard.takesToken() ? "token" : "header", header);
        }
    }

    private Identity identify(String name, Identities identities, Tokens tokens, Caller caller, Bytes fingerprint) {
        KeyScope scope = guard.annotation.scope();
        if (guard.annotation.source() == KeySource.CONTENT) {
            return identities.ofContent(name, scope, caller, fingerprint);
        }
        String key = Objects.requireNonNull(text());
        if (guard.key != null) {
            return identities.ofBusinessKey(name, key, scope, caller, fingerprint);
        }
        Identity identity = guard.takesToken()
                ? tokens.identify(name, key, caller, fingerprint)
                : identities.ofHeader(name, key, scope, caller, fingerprint);
        // A controller may add a timestamp or a new id to a service's arguments, and a new step key would charge again.
        return surrounding != null && guard.fingerprint == null ? identity.withStepKeysByKeyAlone() : identity;
    }

    private Bytes fingerprint() {
        return http != null && guard.fingerprint == null ? http.fingerprint() : ValueFingerprint.of(request());
    }

    private @Nullable Object request() {
        return guard.fingerprint != null ? guard.fingerprint.value(arguments) : guard.signature.request(arguments);
    }
}

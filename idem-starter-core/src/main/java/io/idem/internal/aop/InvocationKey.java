package io.idem.internal.aop;

import io.idem.IdempotencyException.KeyMissing;
import io.idem.KeyScope;
import io.idem.KeySource;
import io.idem.internal.key.Caller;
import io.idem.internal.key.Identities;
import io.idem.internal.key.Identity;
import io.idem.internal.key.ValueFingerprint;
import io.idem.internal.token.Tokens;
import io.idem.spi.Bytes;
import org.jspecify.annotations.Nullable;

/** Reads one invocation's key and request, from its arguments or from the HTTP request that it answers. */
final class InvocationKey {

    private final Guard guard;
    private final @Nullable Object[] arguments;
    private final @Nullable HttpCall http;
    private final HttpCall.@Nullable Surrounding surrounding;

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
        if (guard.key != null) {
            return guard.key.text(arguments);
        }
        return http != null ? http.clientKey() : surrounding != null ? surrounding.clientKey() : null;
    }

    Identity identify(String name, Identities identities, Tokens tokens, Caller caller) {
        KeyScope scope = guard.annotation.scope();
        if (guard.annotation.source() == KeySource.CONTENT) {
            return identities.ofContent(name, scope, caller, fingerprint());
        }
        String key = text();
        if (key == null && !isRequired()) {
            return identities.unrepeatable(name);
        }
        if (key == null) {
            String header = http != null ? http.terms().header() : surrounding != null ? surrounding.header() : null;
            throw guard.key != null
                    ? new KeyMissing("business", name)
                    : header == null
                            ? new KeyMissing("request", name)
                            : new KeyMissing(guard.takesToken() ? "token" : "header", header);
        }
        if (guard.key != null) {
            return identities.ofBusinessKey(name, key, scope, caller, fingerprint());
        }
        Bytes fingerprint = fingerprint();
        if (surrounding != null) {
            surrounding.begin(name, fingerprint);
        }
        Identity identity = guard.takesToken()
                ? tokens.identify(name, key, caller, fingerprint)
                : identities.ofHeader(name, key, scope, caller, fingerprint);
        // A controller may add a timestamp or a new id to a service's arguments, and a new step key would charge again.
        return surrounding != null && guard.fingerprint == null ? identity.withStepKeysByKeyAlone() : identity;
    }

    private Bytes fingerprint() {
        if (guard.fingerprint != null) {
            return ValueFingerprint.of(guard.fingerprint.value(arguments));
        }
        return http != null ? http.fingerprint() : ValueFingerprint.of(guard.signature.request(arguments));
    }
}

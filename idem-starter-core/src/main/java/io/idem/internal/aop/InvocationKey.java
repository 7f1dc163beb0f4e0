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

    InvocationKey(Guard guard, @Nullable Object[] arguments, @Nullable HttpCall http) {
        this.guard = guard;
        this.arguments = arguments;
        this.http = http;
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
        return http == null ? null : http.clientKey();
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
            throw http == null || guard.key != null
                    ? new KeyMissing("business", name)
                    : new KeyMissing(
                            guard.takesToken() ? "token" : "header",
                            http.terms().header());
        }
        if (guard.key != null) {
            return identities.ofBusinessKey(name, key, scope, caller, fingerprint());
        }
        return guard.takesToken()
                ? tokens.identify(name, key, caller, fingerprint())
                : identities.ofHeader(name, key, scope, caller, fingerprint());
    }

    private Bytes fingerprint() {
        if (guard.fingerprint != null) {
            return ValueFingerprint.of(guard.fingerprint.value(arguments));
        }
        return http != null ? http.fingerprint() : ValueFingerprint.of(guard.signature.request(arguments));
    }
}

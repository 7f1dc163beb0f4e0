package io.idem.internal.key;

import io.idem.IdempotencyException.CallerUnknown;
import io.idem.IdempotencyTenantResolver;
import io.idem.KeyScope;
import io.idem.spi.Bytes;
import io.idem.spi.Label;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.util.StringUtils;

/** Gives each kind of key its record id and its audience. How they are computed is part of the stored format. */
public record Identities(String namespace, IdempotencyTenantResolver tenants) {

    /** Unidentified callers share their keys, so these must be too long to meet by chance. */
    private static final int MIN_SHARED_KEY_LENGTH = 20;

    private static final String EVERYBODY = "";
    private static final IdempotencyTenantResolver NO_TENANTS = () -> null;

    /** The ids that belong to no tenant. */
    public Identities(String namespace) {
        this(namespace, NO_TENANTS);
    }

    public Bytes recordId(String operation, String keySpace, String key) {
        Digest id = new Digest().add(namespace).add(operation).add(keySpace).add(key);
        String tenant = tenant();
        return (StringUtils.hasText(tenant) ? id.add(tenant) : id).full();
    }

    /** A caller's or a resource's name as a person reads it, after this thread's tenant. */
    public String inTenant(String name) {
        String tenant = tenant();
        return StringUtils.hasText(tenant) ? "[" + tenant + "] " + name : name;
    }

    /** The tenant of the call on this thread. */
    public @Nullable String tenant() {
        Origin origin = Origin.current();
        return origin == null || tenants == NO_TENANTS ? tenants.currentTenant() : origin.tenant();
    }

    public static String traceId() {
        Origin origin = Origin.current();
        return origin != null ? origin.traceId() : Objects.toString(MDC.get("traceId"), "");
    }

    public Identity ofHeader(String operation, String key, KeyScope scope, Caller caller, Bytes fingerprint) {
        if (scope != KeyScope.GLOBAL && caller.name() == null && key.length() < MIN_SHARED_KEY_LENGTH) {
            throw new CallerUnknown("short-key");
        }
        return ofKey(operation, key, scope == KeyScope.AUTO ? KeyScope.CALLER : scope, caller, fingerprint);
    }

    public Identity ofBusinessKey(String operation, String key, KeyScope scope, Caller caller, Bytes fingerprint) {
        // Unlike a UUID, an order number is one that two callers may well share.
        if (scope == KeyScope.CALLER && caller.name() == null) {
            throw new CallerUnknown("scope");
        }
        return ofKey(operation, key, scope, caller, fingerprint);
    }

    private Identity ofKey(String operation, String key, KeyScope scope, Caller caller, Bytes fingerprint) {
        boolean ownKeys = scope == KeyScope.CALLER && caller.name() != null;
        Bytes id = recordId(operation, ownKeys ? nameOf(caller) : EVERYBODY, key);
        Bytes audience = scope == KeyScope.GLOBAL
                ? Audience.ANYBODY
                : ownKeys ? Audience.ofOwn(caller, id) : Audience.of(caller, id);
        return new Identity(id, fingerprint, audience, label(operation, key, nameOf(caller)), true, null);
    }

    public Identity ofContent(String operation, KeyScope scope, Caller caller, Bytes fingerprint) {
        String keySpace = scope == KeyScope.GLOBAL ? EVERYBODY : nameOrCredentials(caller);
        Label label = label(operation, fingerprint.hex(), nameOf(caller));
        Bytes id = recordId(operation, keySpace, fingerprint.hex());
        Bytes audience = scope == KeyScope.GLOBAL ? Audience.ANYBODY : Audience.ofOwn(caller, id);
        return new Identity(id, fingerprint, audience, label, false, null);
    }

    /** The holder is whom the token is bound to. */
    public Identity ofToken(String operation, String token, String holder, Caller caller, Bytes fingerprint) {
        Bytes id = recordId(operation, holder, token);
        Bytes audience = caller.name() != null ? Audience.ofOwn(caller, id) : Audience.of(caller, id);
        return new Identity(id, fingerprint, audience, label(operation, token, holder), true, null);
    }

    /** For a call without a key that still takes its lock. Nothing can repeat it. */
    public Identity unrepeatable(String operation) {
        Bytes id = recordId(operation, EVERYBODY, UUID.randomUUID().toString());
        Label label = Label.internal(namespace, operation);
        return new Identity(id, id.slice(0, Digest.SHORT), Audience.ANYBODY, label, false, null);
    }

    private Label label(String operation, String key, String caller) {
        return new Label(namespace, operation, key, inTenant(caller), traceId());
    }

    private static String nameOf(Caller caller) {
        return Objects.toString(caller.name(), "");
    }

    private static String nameOrCredentials(Caller caller) {
        if (caller.name() != null) {
            return caller.name();
        }
        if (caller.authorization() == null && caller.session() == null) {
            throw new CallerUnknown("content");
        }
        return "credentials:"
                + new Digest()
                        .add(Objects.toString(caller.authorization(), ""))
                        .add(Objects.toString(caller.session(), ""))
                        .shortened()
                        .hex();
    }
}

package io.idem;

import org.jspecify.annotations.Nullable;

/** Names the tenant. A bean of this type replaces {@code idem.tenant.header}. */
@FunctionalInterface
public interface IdempotencyTenantResolver {

    /**
     * Returns a stable name for the tenant that this thread works for, or null if there is none. Two tenants share no key,
     * token or lock. The name is stored with the record, so it must not be a secret.
     */
    @Nullable
    String currentTenant();
}

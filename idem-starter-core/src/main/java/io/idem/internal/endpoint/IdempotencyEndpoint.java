package io.idem.internal.endpoint;

import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;

/**
 * {@code /actuator/idempotency}. It has no operations of its own, so that none can be reached over HTTP without passing the
 * role check of {@link HttpOperations}.
 */
@Endpoint(id = IdempotencyEndpoint.ID, defaultAccess = Access.READ_ONLY)
public final class IdempotencyEndpoint {

    public static final String ID = "idempotency";
}

package io.idem.internal.endpoint;

import io.idem.internal.config.Occasionally;
import io.idem.internal.key.SignedIn;
import java.security.Principal;
import org.slf4j.LoggerFactory;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/**
 * Says who may use the endpoint over HTTP. A rule such as "any signed-in user" is not enough, because the endpoint shows
 * every caller's keys, and a freed key runs again.
 *
 * @param hasOwnPort whether the actuator has a management port of its own, which the network can keep from users
 */
public record OperatorAccess(String role, boolean hasOwnPort, Occasionally warning) {

    public OperatorAccess(String role, boolean hasOwnPort) {
        this(role, hasOwnPort, new Occasionally());
    }

    /** Returns the operator's name, which is empty if nobody has to sign in. */
    String admit(SecurityContext request) {
        Principal user = request.getPrincipal();
        if (user == null || !SignedIn.isSomebody(user)) {
            if (hasOwnPort) {
                warnOfOpenPort();
                return "";
            }
            throw forbidden(
                    "Nobody is signed in. Let Spring Security sign users in on this path, and give operators the role "
                            + role
                            + " (idem.operator.role). Without sign-in, set management.server.port to a port that only operators can reach.");
        }
        if (request.isUserInRole(role) || SignedIn.hasAuthority(user, role)) {
            return user.getName();
        }
        throw forbidden("You need the role " + role
                + ". Give it to your operators, or set idem.operator.role to a role that they have.");
    }

    private void warnOfOpenPort() {
        if (warning.isDue()) {
            LoggerFactory.getLogger(OperatorAccess.class)
                    .warn(
                            "idem's endpoint has answered somebody who was not signed in, because the actuator has a port of its own. Whoever can reach that port can read and free records. If anybody but operators can reach the port, require sign-in there.");
        }
    }

    private static Rejection forbidden(String detail) {
        return new Rejection(403, "not-an-operator", detail, null);
    }
}

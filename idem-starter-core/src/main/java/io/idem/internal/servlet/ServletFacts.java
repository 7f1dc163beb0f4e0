package io.idem.internal.servlet;

import io.idem.internal.key.Caller;
import io.idem.internal.key.RequestFacts;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import java.security.Principal;
import java.util.Collections;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** What a servlet request says about its sender. */
public record ServletFacts(HttpServletRequest request) implements RequestFacts {

    private static final int SHORTEST_SESSION_ID = 24;

    public static @Nullable RequestFacts current() {
        return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes
                ? new ServletFacts(attributes.getRequest())
                : null;
    }

    @Override
    public @Nullable Principal principal() {
        return request.getUserPrincipal();
    }

    /** Joins all of the header's values, because a gateway may add its value after a value that the client has sent. */
    @Override
    public @Nullable String header(String name) {
        return request.getHeader(name) == null ? null : String.join(",", Collections.list(request.getHeaders(name)));
    }

    @Override
    public String address() {
        return request.getRemoteAddr();
    }

    @Override
    public Caller unidentified() {
        HttpSession session = request.getSession(false);
        String next = session == null ? null : withoutRoute(session.getId());
        // The id that was sent still counts after the first call has ended its session.
        String sent = withoutRoute(request.getRequestedSessionId());
        String cameWith = sent != null || session == null || session.isNew() ? sent : next;
        return Caller.unidentified(header(HttpHeaders.AUTHORIZATION), cameWith, next, address());
    }

    /**
     * Removes the node's name from a session id. Jetty adds that name to the id in the cookie, and Tomcat changes the
     * name when the session moves to another node.
     */
    private static @Nullable String withoutRoute(@Nullable String id) {
        int dot = id == null ? -1 : id.lastIndexOf('.');
        return id != null && dot >= SHORTEST_SESSION_ID ? id.substring(0, dot) : id;
    }
}

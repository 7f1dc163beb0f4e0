package io.idem.internal.servlet;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.http.HttpHeaders;

/** The headers with which idem tells a client what has happened. */
final class ClientHeaders {

    private static final String REPLAYED = "Idempotent-Replayed";

    private ClientHeaders() {}

    static void markReplayed(HttpServletRequest request, HttpServletResponse response) {
        set(REPLAYED, "true", request, response);
    }

    /** Naming it lets in no origin that the application's CORS settings keep out. */
    static void set(String name, String value, HttpServletRequest request, HttpServletResponse response) {
        response.setHeader(name, value);
        if (request.getHeader(HttpHeaders.ORIGIN) != null) {
            response.addHeader(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, name);
        }
    }
}

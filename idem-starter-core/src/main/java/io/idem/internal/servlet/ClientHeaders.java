package io.idem.internal.servlet;

import io.idem.internal.http.Problems;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.http.HttpHeaders;

/** The headers with which idem tells a client what has happened. */
final class ClientHeaders {

    private ClientHeaders() {}

    static void markReplayed(HttpServletRequest request, HttpServletResponse response) {
        set(Problems.REPLAYED_HEADER, "true", request, response);
    }

    /** Naming it lets in no origin that the application's CORS settings keep out. */
    static void set(String name, String value, HttpServletRequest request, HttpServletResponse response) {
        response.setHeader(name, value);
        if (request.getHeader(HttpHeaders.ORIGIN) != null) {
            response.addHeader(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, name);
        }
    }
}

package io.idem.internal.servlet;

import io.idem.internal.http.ClientHeader;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.http.HttpHeaders;

/** Puts idem's own headers on a servlet response. */
final class ClientHeaders {

    private ClientHeaders() {}

    static void set(ClientHeader header, HttpServletRequest request, HttpServletResponse response) {
        header.write(request.getHeader(HttpHeaders.ORIGIN), response::setHeader, response::addHeader);
    }
}

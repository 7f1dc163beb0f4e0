package io.idem.internal.servlet;

import io.idem.internal.http.Head;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.springframework.http.HttpHeaders;

/** Reads and sets a servlet response's status and headers. */
final class Heads {

    private Heads() {}

    static Head of(HttpServletResponse response) {
        Head head = Head.empty(response.getStatus());
        for (String name : response.getHeaderNames()) {
            head.headers().computeIfAbsent(name, key -> List.copyOf(response.getHeaders(key)));
        }
        // Tomcat does not list the content type among the headers until the response is committed.
        if (response.getContentType() != null) {
            head.headers().put(HttpHeaders.CONTENT_TYPE, List.of(response.getContentType()));
        }
        return head;
    }

    static void apply(Head head, HttpServletResponse response) {
        response.setStatus(head.status());
        head.headers().forEach((name, values) -> {
            for (int i = 0; i < values.size(); i++) {
                if (name.equalsIgnoreCase(HttpHeaders.CONTENT_TYPE)) {
                    response.setContentType(values.get(i));
                } else if (i == 0) {
                    response.setHeader(name, values.get(i));
                } else {
                    response.addHeader(name, values.get(i));
                }
            }
        });
    }
}

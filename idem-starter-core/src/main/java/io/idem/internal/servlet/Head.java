package io.idem.internal.servlet;

import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.http.HttpHeaders;

/** A response's status and headers at one moment. */
record Head(int status, Map<String, List<String>> headers) {

    static Head of(HttpServletResponse response) {
        Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (String name : response.getHeaderNames()) {
            headers.computeIfAbsent(name, key -> List.copyOf(response.getHeaders(key)));
        }
        // Tomcat keeps this one apart until it commits.
        if (response.getContentType() != null) {
            headers.put(HttpHeaders.CONTENT_TYPE, List.of(response.getContentType()));
        }
        return new Head(response.getStatus(), headers);
    }

    void applyTo(HttpServletResponse response) {
        response.setStatus(status);
        headers.forEach((name, values) -> {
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

package io.idem.internal.servlet;

import jakarta.servlet.http.HttpServletRequest;
import org.springframework.web.servlet.HandlerMapping;

/** A handler's default operation name. It is in every record id, so it leaves out all that a refactoring changes. */
final class Routes {

    private Routes() {}

    static String of(HttpServletRequest request) {
        Object pattern = request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE);
        return of(request.getMethod(), String.valueOf(pattern));
    }

    static String of(String method, String pattern) {
        StringBuilder name = new StringBuilder(method).append(' ');
        int depth = 0;
        for (int i = 0; i < pattern.length(); i++) {
            char c = pattern.charAt(i);
            // A variable's regular expression may have braces of its own.
            depth -= c == '}' ? 1 : 0;
            if (depth == 0) {
                name.append(c);
            }
            depth += c == '{' ? 1 : 0;
        }
        return name.toString();
    }
}

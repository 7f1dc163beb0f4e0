package io.idem.internal.servlet;

import io.idem.internal.http.Forms;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.util.Collections;
import java.util.Enumeration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Serves a form's fields in place of the container, which cannot parse a form once idem has read its bytes. */
final class ParsedForm extends HttpServletRequestWrapper {

    private final Map<String, String[]> parameters;

    private ParsedForm(ServletRequest container, Map<String, String[]> parameters) {
        super((HttpServletRequest) container);
        this.parameters = parameters;
    }

    /**
     * Inserts the fields beneath all of the application's wrappers, so that a wrapper which cleans parameters still
     * cleans them.
     */
    static void insertBeneath(HttpServletRequestWrapper request, byte[] form) {
        if (Forms.hasFields(request.getParameterMap(), request.getQueryString())) {
            return;
        }
        ServletRequestWrapper lowest = request;
        while (lowest.getRequest() instanceof ServletRequestWrapper next) {
            lowest = next;
        }
        ServletRequest container = lowest.getRequest();
        lowest.setRequest(new ParsedForm(
                container, Forms.merge(container.getParameterMap(), form, request.getCharacterEncoding())));
    }

    @Override
    public Map<String, String[]> getParameterMap() {
        return Collections.unmodifiableMap(parameters);
    }

    @Override
    public Enumeration<String> getParameterNames() {
        return Collections.enumeration(parameters.keySet());
    }

    @Override
    public String @Nullable [] getParameterValues(String name) {
        return parameters.get(name);
    }

    @Override
    public @Nullable String getParameter(String name) {
        String[] values = parameters.get(name);
        return values == null ? null : values[0];
    }
}

package io.idem.internal.servlet;

import io.idem.internal.http.Forms;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** What a servlet request says about its form. */
final class ServletForms {

    private ServletForms() {}

    static boolean isForm(HttpServletRequest request) {
        return Forms.isForm(request.getContentType());
    }

    /** The servlet API promises a form's fields as parameters only if the form was sent with POST. */
    static boolean isPostedForm(HttpServletRequest request) {
        return isForm(request) && request.getMethod().equals("POST");
    }

    /** Returns the key from the request's header or from its form. */
    static @Nullable String clientKey(HttpServletRequest request, String header) {
        return Forms.clientKey(
                Collections.list(request.getHeaders(header)),
                request.getContentType(),
                request::getParameterMap,
                request.getQueryString());
    }
}

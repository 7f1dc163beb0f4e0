package io.idem.internal.servlet;

import io.idem.internal.http.Buffers;
import io.idem.internal.http.ReceivedRequest;
import io.idem.internal.http.Route;
import io.idem.internal.http.Spool;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.Part;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.web.multipart.MultipartRequest;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.UrlPathHelper;
import org.springframework.web.util.WebUtils;

/**
 * Presents a servlet request to the fingerprint.
 *
 * @param kept idem's wrapper, which has the body
 * @param dispatched the request as the handler gets it
 */
record ReceivedServletRequest(GuardedRequest kept, HttpServletRequest dispatched) implements ReceivedRequest {

    @Override
    public Route route() {
        return new Route(
                dispatched.getMethod(),
                String.valueOf(dispatched.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE)));
    }

    @Override
    public String path() {
        return UrlPathHelper.rawPathInstance.getPathWithinApplication(dispatched);
    }

    @Override
    public @Nullable String query() {
        return dispatched.getQueryString();
    }

    @Override
    public @Nullable String contentType() {
        return kept.getContentType();
    }

    @Override
    public long declaredLength() {
        return kept.getContentLengthLong();
    }

    @Override
    public boolean isPostedForm() {
        return ServletForms.isPostedForm(kept);
    }

    @Override
    public Map<String, String[]> parameters() {
        kept.keepForm();
        return dispatched.getParameterMap();
    }

    @Override
    public boolean isMultipart() {
        return WebUtils.getNativeRequest(dispatched, MultipartRequest.class) != null;
    }

    @Override
    public List<Part> parts() throws IOException {
        var files = Objects.requireNonNull(WebUtils.getNativeRequest(dispatched, MultipartRequest.class))
                .getMultiFileMap();
        List<Part> parts = new ArrayList<>();
        files.values()
                .forEach(named -> named.forEach(file ->
                        parts.add(new Part(file.getName(), Objects.toString(file.getOriginalFilename(), ""), file))));
        try {
            dispatched.getParts().forEach(field -> parts.add(new Part(field.getName(), null, field::getInputStream)));
        } catch (ServletException e) {
            throw new IOException(e);
        }
        return parts;
    }

    @Override
    public Spool body() throws IOException {
        return kept.body();
    }

    @Override
    public Buffers.Turn awaitTurn() throws IOException {
        return kept.awaitTurn();
    }
}

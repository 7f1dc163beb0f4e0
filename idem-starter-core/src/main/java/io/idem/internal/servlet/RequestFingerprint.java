package io.idem.internal.servlet;

import io.idem.internal.key.Digest;
import io.idem.internal.key.JsonFingerprint;
import io.idem.spi.Bytes;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.Part;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.multipart.MultipartRequest;
import org.springframework.web.util.WebUtils;

/** A request's method, path, parameters and body, as a digest. How it is computed is part of the stored format. */
final class RequestFingerprint {

    /** Fields that say nothing about what is asked. Spring Security masks its token anew for each page. */
    private static final Set<String> IGNORED = Set.of(Forms.KEY_FIELD, "_csrf");

    private RequestFingerprint() {}

    /**
     * @param dispatched the request as the handler gets it
     * @param asForm whether the parameters count as a posted form's, which has no body beside them. It may differ from how
     *     they came only if {@link #hasOnlyParameters}
     */
    static Bytes of(GuardedRequest request, HttpServletRequest dispatched, String method, String path, boolean asForm)
            throws IOException, ServletException {
        Digest digest = new Digest().add(method).add(path);
        request.takeForm();
        boolean lossy = addParameters(digest, dispatched.getParameterMap());
        if (lossy) {
            // Text in another encoding than the declared one decodes to U+FFFD, whatever it said.
            digest.add(Objects.toString(dispatched.getQueryString(), ""));
        }
        MultipartRequest multipart = WebUtils.getNativeRequest(dispatched, MultipartRequest.class);
        if (multipart != null) {
            addParts(digest, multipart, dispatched);
        } else if (asForm != Forms.isPostedForm(request)) {
            return (asForm ? digest : digest.add("bytes").add(new byte[0])).shortened();
        } else if (lossy || !asForm) {
            Buffers.Turn turn = request.awaitTurn();
            try (turn) {
                addBody(digest, request);
            }
        }
        return digest.shortened();
    }

    static boolean hasOnlyParameters(GuardedRequest request, HttpServletRequest dispatched) throws IOException {
        return WebUtils.getNativeRequest(dispatched, MultipartRequest.class) == null
                && (Forms.isPostedForm(request) || request.body().size() == 0);
    }

    private static boolean addParameters(Digest digest, Map<String, String[]> parameters) {
        Map<String, String[]> sorted = new TreeMap<>(parameters);
        sorted.keySet().removeAll(IGNORED);
        boolean lossy = false;
        digest.add(sorted.size());
        for (Map.Entry<String, String[]> parameter : sorted.entrySet()) {
            digest.add(parameter.getKey()).add(parameter.getValue().length);
            for (String value : parameter.getValue()) {
                digest.add(value);
                lossy |= value.indexOf('\uFFFD') >= 0;
            }
        }
        return lossy;
    }

    private static void addParts(Digest digest, MultipartRequest multipart, HttpServletRequest request)
            throws IOException, ServletException {
        for (List<MultipartFile> files : new TreeMap<>(multipart.getMultiFileMap()).values()) {
            for (MultipartFile file : files) {
                digest.add("file").add(file.getName()).add(Objects.toString(file.getOriginalFilename(), ""));
                digest.add(file.getInputStream());
            }
        }
        List<Part> fields = request.getParts().stream()
                .filter(part -> !multipart.getMultiFileMap().containsKey(part.getName()))
                .filter(part -> !IGNORED.contains(part.getName()))
                .sorted(Comparator.comparing(Part::getName))
                .toList();
        for (Part field : fields) {
            digest.add("field").add(field.getName()).add(field.getInputStream());
        }
    }

    private static void addBody(Digest digest, GuardedRequest request) throws IOException {
        byte[] body = request.body().toByteArray();
        if (Forms.isForm(request)) {
            digest.add(body);
            return;
        }
        if (body.length == 0 && request.getContentLengthLong() > 0) {
            throw new IllegalStateException("A filter has read this request's body and not passed it on, so idem cannot"
                    + " compare it with a repeat's. Have the filter pass the body on, or set 'fingerprint'.");
        }
        MediaType json = body.length == 0 ? null : jsonType(request.getContentType());
        if (json == null || !JsonFingerprint.addTo(digest, body, json.getCharset())) {
            digest.add("bytes").add(body);
        }
    }

    private static @Nullable MediaType jsonType(@Nullable String contentType) {
        try {
            MediaType type = MediaType.parseMediaType(Objects.toString(contentType, MediaType.ALL_VALUE));
            return type.getSubtype().equals("json") || "json".equals(type.getSubtypeSuffix()) ? type : null;
        } catch (InvalidMediaTypeException e) {
            return null;
        }
    }
}

package io.idem.internal.http;

import io.idem.internal.key.Digest;
import io.idem.internal.key.JsonFingerprint;
import io.idem.spi.Bytes;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;

/** A request's method, path, parameters and body, as a digest. How it is computed is part of the stored format. */
final class RequestFingerprint {

    /** Fields that say nothing about what is asked. Spring Security masks its token anew for each page. */
    private static final Set<String> IGNORED = Set.of(Forms.KEY_FIELD, "_csrf");

    private RequestFingerprint() {}

    /**
     * Returns the fingerprint that the request has with this method and path.
     *
     * @param asForm whether to count the parameters as a posted form, which has no other body. This may differ from how
     *     the request came only if {@link #hasOnlyParameters} is true
     */
    static Bytes of(ReceivedRequest request, String method, String path, boolean asForm) throws IOException {
        Digest digest = new Digest().add(method).add(path);
        boolean lossy = addParameters(digest, request.parameters());
        if (lossy) {
            // Text in another encoding than the declared encoding decodes to U+FFFD, so the raw text must count too.
            digest.add(Objects.toString(request.query(), ""));
        }
        if (request.isMultipart()) {
            addParts(digest, request.parts());
        } else if (asForm != request.isPostedForm()) {
            return (asForm ? digest : digest.add("bytes").add(new byte[0])).shortened();
        } else if (lossy || !asForm) {
            Buffers.Turn turn = request.awaitTurn();
            try (turn) {
                addBody(digest, request);
            }
        }
        return digest.shortened();
    }

    static boolean hasOnlyParameters(ReceivedRequest request) throws IOException {
        return !request.isMultipart()
                && (request.isPostedForm() || request.body().size() == 0);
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

    private static void addParts(Digest digest, List<ReceivedRequest.Part> parts) throws IOException {
        List<ReceivedRequest.Part> sorted = parts.stream()
                .sorted(Comparator.comparing(ReceivedRequest.Part::name))
                .toList();
        Set<String> leftOut = new HashSet<>(IGNORED);
        for (ReceivedRequest.Part part : sorted) {
            if (part.fileName() != null) {
                leftOut.add(part.name());
                digest.add("file")
                        .add(part.name())
                        .add(part.fileName())
                        .add(part.content().getInputStream());
            }
        }
        for (ReceivedRequest.Part part : sorted) {
            if (!leftOut.contains(part.name())) {
                digest.add("field").add(part.name()).add(part.content().getInputStream());
            }
        }
    }

    private static void addBody(Digest digest, ReceivedRequest request) throws IOException {
        byte[] body = request.body().toByteArray();
        if (Forms.isForm(request.contentType())) {
            digest.add(body);
            return;
        }
        if (body.length == 0 && request.declaredLength() > 0) {
            throw new IllegalStateException(
                    "A filter has read this request's body and not passed it on, so idem cannot compare the body with the body of a retry. Have the filter pass the body on, or set 'fingerprint'.");
        }
        MediaType json = body.length == 0 ? null : jsonType(request.contentType());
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

package io.idem.internal.key;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** JSON by value: member order, white space and escapes do not count, and every digit does. */
public abstract class JsonFingerprint {

    private static final class Available {
        static final @Nullable JsonFingerprint PARSER = isPresent("com.fasterxml.jackson.core.JsonFactory")
                ? Jackson2Fingerprint.create()
                : isPresent("tools.jackson.core.json.JsonFactory") ? Jackson3Fingerprint.create() : null;
    }

    /** Adds the document to the digest. Returns false, with nothing added, if it does not parse or Jackson is absent. */
    public static boolean addTo(Digest digest, byte[] json, @Nullable Charset charset) {
        return Available.PARSER != null && Available.PARSER.add(digest, json, charset);
    }

    boolean add(Digest digest, byte[] json, @Nullable Charset charset) {
        // Without its own decoder a reader replaces what it cannot read, and two documents would become one.
        Reader text = charset == null || charset.equals(StandardCharsets.UTF_8)
                ? null
                : new InputStreamReader(new ByteArrayInputStream(json), charset.newDecoder());
        Canonical canonical = new Canonical(json.length);
        try {
            copy(json, text, canonical);
        } catch (IOException notJson) {
            return false;
        }
        canonical.addTo(digest.add("json"));
        return true;
    }

    /** Copies the document from the text if there is one, else from the bytes. */
    abstract void copy(byte[] json, @Nullable Reader text, Canonical to) throws IOException;

    private static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, JsonFingerprint.class.getClassLoader());
    }
}

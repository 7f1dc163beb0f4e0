package io.idem.internal.key;

import io.idem.IdempotencyException.KeyInvalid;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the key that a client sent. */
public final class ClientKey {

    private static final int MAX_LENGTH = 255;

    /** A string of RFC 8941, which is how the IETF draft writes a key. */
    private static final Pattern QUOTED = Pattern.compile("\"(?:[^\"\\\\]|\\\\[\"\\\\])*+\"");

    private static final Pattern ESCAPE = Pattern.compile("\\\\(.)");

    private ClientKey() {}

    /** Returns the one key among the values, or null if all are empty, as an unfilled form field is. */
    public static @Nullable String of(List<String> values) {
        String key = null;
        for (String value : values) {
            if (value.isBlank()) {
                continue;
            }
            String next = parse(value.strip());
            if (key != null && !key.equals(next)) {
                throw new KeyInvalid("doubled");
            }
            key = next;
        }
        return key;
    }

    private static String parse(String value) {
        String key = value;
        if (value.startsWith("\"") && value.length() <= 2 * MAX_LENGTH + 2) {
            if (!QUOTED.matcher(value).matches()) {
                throw new KeyInvalid("quotes");
            }
            key = ESCAPE.matcher(value.substring(1, value.length() - 1)).replaceAll("$1");
        }
        if (key.isEmpty() || key.length() > MAX_LENGTH) {
            throw new KeyInvalid("length");
        }
        for (int i = 0; i < key.length(); i++) {
            if (key.charAt(i) < ' ' || key.charAt(i) > '~') {
                throw new KeyInvalid("characters");
            }
        }
        return key;
    }
}

package io.idem.internal.key;

import java.io.IOException;
import java.io.Reader;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;

final class Jackson3Fingerprint extends JsonFingerprint {

    // idem's own limit on nesting comes first, as it does under Jackson 2.
    private final JsonFactory factory = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(2 * Canonical.MAX_DEPTH)
                    .build())
            .build();

    /** Returns the base type, so that verifying the caller does not load this class where Jackson 3 is absent. */
    static JsonFingerprint create() {
        return new Jackson3Fingerprint();
    }

    @Override
    void copy(byte[] json, @Nullable Reader text, Canonical to) throws IOException {
        ObjectReadContext context = ObjectReadContext.empty();
        try (JsonParser in = text == null ? factory.createParser(context, json) : factory.createParser(context, text)) {
            for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
                switch (token) {
                    case START_OBJECT -> to.beginGroup();
                    case END_OBJECT -> to.endGroup();
                    case START_ARRAY -> to.beginList();
                    case END_ARRAY -> to.endList();
                    case PROPERTY_NAME -> to.member(in.currentName());
                    case VALUE_NUMBER_FLOAT ->
                        to.scalar(Canonical.NUMBER, in.getString().toLowerCase(Locale.ROOT));
                    case VALUE_STRING, VALUE_NUMBER_INT -> {
                        to.beginScalar(token.isNumeric() ? Canonical.NUMBER : Canonical.TEXT);
                        in.getString(to);
                        to.endScalar();
                    }
                    default -> to.scalar(Canonical.WORD, token.asString());
                }
            }
        } catch (JacksonException e) {
            throw new IOException(e);
        }
    }
}

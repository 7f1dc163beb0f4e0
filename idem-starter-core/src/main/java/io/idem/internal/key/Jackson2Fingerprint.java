package io.idem.internal.key;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.Reader;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

final class Jackson2Fingerprint extends JsonFingerprint {

    // Clients choose the names, so they must not pile up in the JVM's string table.
    private final JsonFactory factory = JsonFactory.builder()
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .build();

    /** Returns the base type, so that verifying the caller does not load this class where Jackson 2 is absent. */
    static JsonFingerprint create() {
        return new Jackson2Fingerprint();
    }

    @Override
    void copy(byte[] json, @Nullable Reader text, Canonical to) throws IOException {
        try (JsonParser parser = text == null ? factory.createParser(json) : factory.createParser(text)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                switch (token) {
                    case START_OBJECT -> to.beginGroup();
                    case END_OBJECT -> to.endGroup();
                    case START_ARRAY -> to.beginList();
                    case END_ARRAY -> to.endList();
                    case FIELD_NAME -> to.member(parser.currentName());
                    case VALUE_NUMBER_FLOAT ->
                        to.scalar(Canonical.NUMBER, parser.getText().toLowerCase(Locale.ROOT));
                    case VALUE_STRING, VALUE_NUMBER_INT -> {
                        to.beginScalar(token.isNumeric() ? Canonical.NUMBER : Canonical.TEXT);
                        parser.getText(to);
                        to.endScalar();
                    }
                    default -> to.scalar(Canonical.WORD, token.asString());
                }
            }
        }
    }
}

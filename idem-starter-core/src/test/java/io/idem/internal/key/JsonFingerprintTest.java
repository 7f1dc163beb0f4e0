package io.idem.internal.key;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import io.idem.IdempotencyException.RequestTooLarge;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class JsonFingerprintTest {

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final List<JsonFingerprint> PARSERS =
            List.of(Jackson2Fingerprint.create(), Jackson3Fingerprint.create());

    @Property(seed = "1", tries = 300)
    void orderWhiteSpaceAndEscapesDoNotCount(@ForAll("documents") Object document) throws JsonProcessingException {
        String otherwise = JSON.writerWithDefaultPrettyPrinter()
                .with(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .writeValueAsString(document);

        assertThat(digest(otherwise)).isEqualTo(digest(JSON.writeValueAsString(document)));
    }

    @Property(seed = "2", tries = 300)
    void documentsHaveOneDigestOnlyIfTheyAreEqual(@ForAll("documents") Object a, @ForAll("documents") Object b)
            throws JsonProcessingException {
        boolean same = digest(JSON.writeValueAsString(a)).equals(digest(JSON.writeValueAsString(b)));
        assertThat(same).isEqualTo(a.equals(b));
    }

    @Provide
    Arbitrary<Object> documents() {
        Arbitrary<String> text =
                Arbitraries.strings().withChars("ab\"\\{}[]sn#\u0080\u0081订").ofMaxLength(6);
        Arbitrary<Object> scalar = Arbitraries.oneOf(
                text.asGeneric(),
                Arbitraries.integers().asGeneric(),
                Arbitraries.of(true, false).asGeneric());
        return Arbitraries.recursive(
                () -> scalar,
                inner -> Arbitraries.oneOf(
                        inner.list().ofMaxSize(4).asGeneric(),
                        Arbitraries.maps(text, inner).ofMaxSize(5).asGeneric()),
                0,
                3);
    }

    @Test
    void lookAlikesDiffer() {
        assertThat(List.of(
                        "1",
                        "1.0",
                        "1.00",
                        "1e0",
                        "\"1\"",
                        "[1]",
                        "[[1]]",
                        "[1,2]",
                        "[2,1]",
                        "[12]",
                        "null",
                        "\"null\"",
                        "{}",
                        "[]",
                        "{\"a\":null}",
                        "{\"a\":1,\"a\":2}",
                        "{\"a\":2,\"a\":1}",
                        "{\"a\":{\"b\":1},\"c\":2}",
                        "{\"a\":{\"b\":1,\"c\":2}}",
                        "\"\\ud800\"",
                        "\"\\ud801\"",
                        "0.10000000000000000001",
                        "0.10000000000000000002"))
                .map(JsonFingerprintTest::digest)
                .doesNotHaveDuplicates();
    }

    @Test
    void theEncodingAndTheCaseOfAnExponentDoNotCount() {
        assertThat(digest("[\"订\",1E5]".getBytes(UTF_16))).isEqualTo(digest("[\"订\",1e5]"));
    }

    @Test
    void whatDoesNotParseIsLeftToTheBytes() {
        assertThat(PARSERS).noneMatch(parser -> parser.add(new Digest(), "{\"a\":".getBytes(UTF_8), null));
    }

    @Test
    void nestingAndMembersHaveLimits() {
        assertThat(digest("[".repeat(500) + "]".repeat(500))).isNotEmpty();
        for (JsonFingerprint parser : PARSERS) {
            for (String json : List.of("[".repeat(100_000), "{" + "\"\":1,".repeat(500_001) + "\"\":1}")) {
                assertThatThrownBy(() -> parser.add(new Digest(), json.getBytes(UTF_8), null))
                        .isInstanceOf(RequestTooLarge.class);
            }
        }
    }

    private static String digest(String json) {
        return digest(json.getBytes(UTF_8));
    }

    /** Both generations of Jackson must agree, or an upgrade would turn retries into {@code key-reused}. */
    private static String digest(byte[] json) {
        List<String> digests = PARSERS.stream()
                .map(parser -> {
                    Digest digest = new Digest();
                    assertThat(parser.add(digest, json, null)).isTrue();
                    return digest.full().hex();
                })
                .toList();
        assertThat(digests).containsOnly(digests.get(0));
        return digests.get(0);
    }
}

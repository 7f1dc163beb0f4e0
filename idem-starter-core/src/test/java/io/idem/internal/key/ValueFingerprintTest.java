package io.idem.internal.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.idem.spi.Bytes;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.InputStreamResource;

class ValueFingerprintTest {

    record Line(String sku, int quantity) {}

    record RenamedAndGrown(int quantity, String sku, String note) {}

    record Order(List<Object> lines) {}

    @Test
    void mapsAndSetsCountInAnyOrder() {
        Map<String, Object> one = new LinkedHashMap<>();
        one.put("b", Set.of("x", "y", "z"));
        one.put("a", 1);
        Map<String, Object> other =
                new TreeMap<>(Map.of("a", 1L, "b", new TreeSet<>(Set.of("x", "y", "z")).descendingSet()));

        assertThat(ValueFingerprint.of(one)).isEqualTo(ValueFingerprint.of(other));
    }

    @Test
    void renamingAClassOrAddingAnEmptyFieldChangesNothing() {
        assertThat(ValueFingerprint.of(new Line("a", 1)))
                .isEqualTo(ValueFingerprint.of(new RenamedAndGrown(1, "a", null)));
    }

    @Test
    void lookAlikesDiffer() {
        assertThat(Arrays.asList(
                        null,
                        "null",
                        1,
                        "1",
                        new BigDecimal("1.0"),
                        List.of("ab", "c"),
                        List.of("a", "bc"),
                        List.of("c", "ab"),
                        Map.of("a", "b"),
                        Map.of("b", "a"),
                        Collections.singletonMap("a", null),
                        Map.of(),
                        new Line("a", 1),
                        new Line("a", 2),
                        new byte[] {1},
                        ByteBuffer.wrap(new byte[] {2}),
                        new ByteArrayResource(new byte[] {3}),
                        new ByteArrayResource(new byte[] {4}),
                        Timestamp.from(Instant.ofEpochSecond(1, 1000)),
                        Timestamp.from(Instant.ofEpochSecond(1, 2000))))
                .map(ValueFingerprint::of)
                .doesNotHaveDuplicates();
    }

    @Test
    void aLineMayPointBackToItsOrder() {
        assertThat(ValueFingerprint.of(circular("a")))
                .isEqualTo(ValueFingerprint.of(circular("a")))
                .isNotEqualTo(ValueFingerprint.of(circular("b")));
    }

    @Test
    void whatHasNoValueIsAnErrorAndNeverAnIdentityHash() {
        Runnable lambda = () -> {};
        Object stream = new InputStreamResource(new ByteArrayInputStream(new byte[1]));
        for (Object value : List.of(new Object(), lambda, new File("a"), Stream.of(1), stream)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ValueFingerprint.of(new Order(List.of(value))))
                    .withMessageContaining("Set 'fingerprint'");
        }
    }

    private static Order circular(String sku) {
        Order order = new Order(new ArrayList<>());
        order.lines().add(List.of(sku, order));
        return order;
    }

    record Before(boolean paid, String sku, int discount, List<Line> lines) {}

    record LineAfter(String sku, boolean gift, int quantity) {}

    record After(
            List<String> tags,
            boolean paid,
            String sku,
            long points,
            int discount,
            Integer tip,
            List<LineAfter> lines) {}

    @Test
    void aValueIsKnownByItsFingerprintFromBeforeItsClassesGotEmptyFields() {
        Bytes before = ValueFingerprint.of(new Before(false, "a", 0, List.of(new Line("a", 0), new Line("b", 1))));
        List<LineAfter> plain = List.of(new LineAfter("a", false, 0), new LineAfter("b", false, 1));
        List<LineAfter> oneGift = List.of(new LineAfter("a", false, 0), new LineAfter("b", true, 1));

        assertThat(ValueFingerprint.hadBefore(new After(List.of(), false, "a", 0, 0, null, plain), before))
                .isTrue();
        assertThat(List.of(
                        new After(List.of("x"), false, "a", 0, 0, null, plain),
                        new After(List.of(), false, "a", 1, 0, null, plain),
                        new After(List.of(), false, "a", 0, 0, 0, plain),
                        new After(List.of(), false, "b", 0, 0, null, plain),
                        new After(List.of(), false, "a", 0, 0, null, oneGift)))
                .noneMatch(other -> ValueFingerprint.hadBefore(other, before));
    }
}

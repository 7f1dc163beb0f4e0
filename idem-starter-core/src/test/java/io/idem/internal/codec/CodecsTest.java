package io.idem.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import com.fasterxml.jackson.annotation.JsonBackReference;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.idem.codec.ResultCodec;
import java.io.IOException;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** What one generation of Jackson has written, the other reads. */
class CodecsTest {

    private static final NamedClasses CLASSES = new NamedClasses(List.of("io.idem"));
    private static final List<JsonCodec> CODECS = List.of(new Jackson2Codec(CLASSES), new Jackson3Codec(CLASSES));

    record Receipt(
            BigDecimal total,
            Instant at,
            OffsetDateTime offset,
            ZonedDateTime zoned,
            LocalDate day,
            Duration took,
            DayOfWeek weekday,
            Optional<String> note,
            Map<String, Object> extra) {}

    /** As envelopes often are: private state, and getters that are no fields. */
    static final class Envelope {
        private int code;
        private String hidden;

        public boolean isSuccess() {
            return code == 0;
        }

        public String getHidden() {
            return "*".repeat(hidden.length());
        }
    }

    @Test
    void valuesComeBackEqual() throws IOException {
        Receipt receipt = new Receipt(
                new BigDecimal("12345678901234567890.10"),
                Instant.parse("2026-01-02T03:04:05.123456789Z"),
                OffsetDateTime.parse("2026-01-02T03:04:05+08:00"),
                ZonedDateTime.parse("2026-01-02T03:04:05+08:00[Asia/Shanghai]"),
                LocalDate.of(2026, 1, 2),
                Duration.ofMillis(1500),
                DayOfWeek.FRIDAY,
                Optional.of("订单"),
                Map.of("fee", new BigDecimal("0.10")));
        for (ResultCodec writer : CODECS) {
            for (ResultCodec reader : CODECS) {
                assertThat(reader.decode(writer.encode(receipt), Receipt.class)).isEqualTo(receipt);
            }
        }
    }

    @Test
    void fieldsAreKeptAndGettersAreNot() throws IOException {
        Envelope envelope = new Envelope();
        envelope.code = 7;
        envelope.hidden = "4111";
        for (ResultCodec codec : CODECS) {
            byte[] bytes = codec.encode(envelope);
            assertThat(new String(bytes, UTF_8)).isEqualTo("{\"code\":7,\"hidden\":\"4111\"}");
            assertThat(codec.decode(bytes, Envelope.class))
                    .usingRecursiveComparison()
                    .isEqualTo(envelope);
        }
    }

    @Test
    void aMemberThatTheClassLacksIsAnErrorAndAClassNameIsJustText() throws IOException {
        byte[] named = "{\"@class\":\"java.lang.ProcessBuilder\"}".getBytes(UTF_8);
        for (ResultCodec codec : CODECS) {
            assertThatException().isThrownBy(() -> codec.decode(named, Envelope.class));
            assertThat(codec.decode(named, Object.class)).isEqualTo(Map.of("@class", "java.lang.ProcessBuilder"));
        }
    }

    sealed interface Outcome {}

    record Paid(long cents) implements Outcome {}

    record Declined() implements Outcome {}

    record Result<T>(T data, List<Outcome> outcomes) {}

    static class Animal {}

    static final class Dog extends Animal {
        final Set<Object> tags = new HashSet<>(Set.of(1L));
    }

    static final class Intruder {
        static {
            System.setProperty("intruder", "ran");
        }
    }

    @Test
    void classesThatTheDeclaredTypeLeavesOpenComeBack() throws IOException {
        Map<String, Object> open = Map.of(
                "long",
                1L,
                "day",
                LocalDate.of(2026, 1, 2),
                "double",
                0.1,
                "money",
                new BigDecimal("0.10"),
                "enum",
                DayOfWeek.FRIDAY,
                "list",
                List.of((short) 1, new Paid(2)),
                "bytes",
                new byte[] {1},
                "dog",
                new Dog());
        Result<?> result = new Result<>(open, List.of(new Paid(1), new Declined()));
        Type type = new ParameterizedTypeReference<Result<?>>() {}.getType();
        for (JsonCodec writer : CODECS) {
            for (JsonCodec reader : CODECS) {
                assertThat(reader.decodeWithClasses(writer.encodeWithClasses(result, type), type))
                        .usingRecursiveComparison()
                        .isEqualTo(result);
                Sameness.require(result, reader.decodeWithClasses(writer.encodeWithClasses(result, type), type));
                assertThat(reader.decodeWithClasses(writer.encodeWithClasses(new Dog(), Animal.class), Animal.class))
                        .isInstanceOf(Dog.class);
            }
        }
    }

    @Test
    void aStoredNameLoadsNoForeignClassAndRunsNoneThatDoesNotFit() {
        for (JsonCodec codec : CODECS) {
            for (String foreign :
                    List.of("java.lang.ProcessBuilder", "java.net.URL", "org.springframework.util.StopWatch")) {
                byte[] named = ("[\"" + foreign + "\",{}]").getBytes(UTF_8);
                assertThatException()
                        .isThrownBy(() -> codec.decodeWithClasses(named, Object.class))
                        .withMessageContaining("denied");
            }
            byte[] unfit = ("[\"" + Intruder.class.getName() + "\",{}]").getBytes(UTF_8);
            assertThatException().isThrownBy(() -> codec.decodeWithClasses(unfit, Outcome.class));
        }
        assertThat(System.getProperty("intruder")).isNull();
    }

    @SuppressWarnings("serial")
    static final class Page extends ArrayList<String> {
        long total;
    }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    static final class Entity {

        @JsonProperty(access = JsonProperty.Access.READ_ONLY)
        Long id;

        @JsonFormat(pattern = "yyyy-MM-dd HH:mm:ss")
        LocalDateTime created;

        @JsonBackReference
        Entity parent;

        Date changed;
        List<String> tags;
        Map<String, Object> row;
    }

    @Test
    void anEntityThatAnApiShowsRoundedOrInPartComesBackWhole() throws IOException {
        Entity entity = new Entity();
        entity.id = 7L;
        entity.created = LocalDateTime.parse("2026-01-02T03:04:05.123456");
        entity.parent = new Entity();
        entity.changed = Timestamp.from(Instant.ofEpochSecond(1, 1000));
        entity.tags = new ArrayList<>(List.of("a")).subList(0, 0);
        entity.row = new LinkedCaseInsensitiveMap<>();
        entity.row.put("id", 1L);

        for (JsonCodec writer : CODECS) {
            for (JsonCodec reader : CODECS) {
                Object copy = reader.decodeWithClasses(writer.encodeWithClasses(entity, Entity.class), Entity.class);
                Sameness.require(entity, copy);
                assertThat(copy)
                        .usingRecursiveComparison()
                        .ignoringFields("parent")
                        .isEqualTo(entity);
            }
        }
    }

    record WithSecret(String name, @JsonIgnore String password) {}

    @Test
    void aValueIsStoredPlainOrWithItsClassesOrNotAtAll() {
        StoredValues values = new StoredValues(null, 1000, List.of("io.idem"));
        BiFunction<Object, Type, String> stored =
                (value, type) -> Optional.ofNullable(values.encode("test", value, type))
                        .map(bytes -> new String(bytes.array(), UTF_8))
                        .orElse("refused");

        assertThat(stored.apply(new Paid(1), Paid.class)).isEqualTo("V{\"cents\":1}");
        assertThat(stored.apply(Map.of("a", 1), Map.class)).isEqualTo("V{\"a\":1}");
        assertThat(stored.apply(new WithSecret("a", "b"), WithSecret.class)).isEqualTo("V{\"name\":\"a\"}");
        assertThat(stored.apply(new HashMap<>(Map.of("a", 1L)), Map.class))
                .isEqualTo("T{\"a\":[\"java.lang.Long\",1]}");
        Page page = new Page();
        page.total = 99;
        assertThat(stored.apply(page, Page.class))
                .as("a total that would be lost")
                .isEqualTo("refused");
        assertThat(stored.apply(Map.of(1L, "a"), Map.class))
                .as("a key that would be text")
                .isEqualTo("refused");
        assertThat(stored.apply(new java.io.File("a"), Object.class)).isEqualTo("refused");
    }
}

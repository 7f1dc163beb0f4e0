package io.idem.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import io.idem.codec.ResultCodec;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** What one generation of Jackson has written, the other reads. */
class CodecsTest {

    private static final List<ResultCodec> CODECS = List.of(new Jackson2Codec(), new Jackson3Codec());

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
}

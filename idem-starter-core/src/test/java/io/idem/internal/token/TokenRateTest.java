package io.idem.internal.token;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.idem.IdempotencyException.TooManyTokens;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class TokenRateTest {

    @Test
    void aCallerPastTheRateIsToldWhenItsMinuteEnds() {
        AtomicLong now = new AtomicLong();
        TokenRate rate = new TokenRate(2, now::get);
        rate.count("a");
        now.set(Duration.ofSeconds(45).toNanos());
        rate.count("a");

        assertThatExceptionOfType(TooManyTokens.class)
                .isThrownBy(() -> rate.count("a"))
                .satisfies(refusal -> assertThat(refusal.retryAfter()).contains(Duration.ofSeconds(15)));
        rate.count("b");
        now.set(Duration.ofSeconds(60).toNanos());
        rate.count("a");
    }
}

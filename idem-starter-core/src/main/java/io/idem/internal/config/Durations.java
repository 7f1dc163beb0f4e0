package io.idem.internal.config;

import io.idem.IdempotencySetupException;
import io.idem.spi.Claim;
import java.time.Duration;
import java.util.Locale;
import java.util.function.BiFunction;
import org.springframework.boot.convert.DurationStyle;

/** Reads and checks durations. What is wrong with one is thrown in a text that names the setting. */
public final class Durations {

    private Durations() {}

    /** Boot would take a bare number for milliseconds, and "90" meant as seconds would let a retry run again. */
    public static Duration parse(String setting, String text) {
        String value = text.strip();
        if (value.toLowerCase(Locale.ROOT).equals("forever")) {
            return Claim.FOREVER;
        }
        if (value.matches("[+-]?\\d*[1-9]\\d*")) {
            throw new IllegalArgumentException(
                    setting + " is '" + value + "', which needs a unit, such as " + value + "s or " + value + "d");
        }
        try {
            return DurationStyle.detectAndParse(value);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    setting + " is '" + value + "', which is not a duration such as 30s, 7d or PT2H", e);
        }
    }

    /** Reads a property that must be a millisecond or more, or stops the start. */
    public static Duration positive(String property, String text) {
        return read(property, text, Durations::checkRetention);
    }

    /** Reads a property that must be between zero and a day, or stops the start. */
    public static Duration pause(String property, String text) {
        return read(property, text, Durations::checkWait);
    }

    private static Duration read(String property, String text, BiFunction<String, Duration, Duration> check) {
        try {
            return check.apply(property, parse(property, text));
        } catch (IllegalArgumentException e) {
            throw new IdempotencySetupException(e.getMessage() + ".", "Correct the setting.", e);
        }
    }

    public static Duration checkRetention(String setting, Duration retention) {
        if (retention.compareTo(Duration.ofMillis(1)) < 0) {
            throw new IllegalArgumentException(setting + " must be a millisecond or more");
        }
        return retention.compareTo(Claim.FOREVER) > 0 ? Claim.FOREVER : retention;
    }

    public static Duration checkWait(String setting, Duration wait) {
        if (wait.isNegative() || wait.compareTo(Duration.ofDays(1)) > 0) {
            throw new IllegalArgumentException(setting + " must be between 0 and a day");
        }
        return wait;
    }
}

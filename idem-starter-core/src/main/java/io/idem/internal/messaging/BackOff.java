package io.idem.internal.messaging;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;

/** The pauses between the tries of a refused message. */
final class BackOff {

    private static final long FIRST_MILLIS = 200;
    private static final long LONGEST_MILLIS = 10_000;

    private static final long NAP_MILLIS = 50;

    private BackOff() {}

    /** Returns false, and early, if the consumer is ending. */
    static boolean sleep(Duration pause, BooleanSupplier isConsuming) {
        try {
            for (long left = pause.toMillis(); left > 0 && isConsuming.getAsBoolean(); left -= NAP_MILLIS) {
                Thread.sleep(NAP_MILLIS);
            }
            return isConsuming.getAsBoolean();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Doubles with each refusal. It is partly random, so that consumers do not all come back at once. */
    static Duration after(long refusals) {
        long millis = Math.min(FIRST_MILLIS << Math.min(refusals - 1, 16), LONGEST_MILLIS);
        return Duration.ofMillis(ThreadLocalRandom.current().nextLong(millis / 2, millis + 1));
    }
}

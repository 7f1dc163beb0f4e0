package io.idem.test;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Claims for the contracts, with texts that a store must not take for anything but text. */
final class Claims {

    static final String NAMESPACE = "contract";
    static final Duration LONG = Duration.ofHours(1);
    static final Bytes RESULT = Bytes.of(new byte[] {0, 1, -1, '\r', '\n', '\'', 0});

    private Claims() {}

    static Claim newClaim() {
        return claim(LONG, LONG);
    }

    static Claim claim(Duration lease, Duration retention) {
        return new Claim(random(32), UUID.randomUUID(), random(16), random(32), label(), lease, retention);
    }

    /** Another attempt on the same id, with another request. */
    static Claim rival(Claim claim) {
        return new Claim(
                claim.id(), UUID.randomUUID(), random(16), random(32), label(), LONG, LONG, claim.needsToken(), null);
    }

    static Claim labelled(Label label) {
        return new Claim(random(32), UUID.randomUUID(), random(16), random(32), label, LONG, LONG);
    }

    /** A call that is due for the finisher as soon as it is written. */
    static Claim due(String namespace, String operation) {
        return labelled(new Label(namespace, operation, "key", UUID.randomUUID().toString(), ""))
                .lapsed()
                .withDueAfter(Duration.ZERO);
    }

    static Claim needingToken() {
        return new Claim(random(32), UUID.randomUUID(), random(16), random(32), label(), LONG, LONG, true, null);
    }

    private static Label label() {
        String text = "'); DROP TABLE idem_record; -- \0\n订单 😀" + UUID.randomUUID() + "长".repeat(300);
        return new Label(NAMESPACE, "POST /orders/{}", text, text, "trace");
    }

    private static Bytes random(int length) {
        byte[] bytes = new byte[length];
        ThreadLocalRandom.current().nextBytes(bytes);
        return Bytes.of(bytes);
    }

    /** Runs the work on so many new threads, all let go at the same instant. */
    static <T> List<T> together(int threads, Supplier<T> work) {
        Phaser start = new Phaser(threads);
        List<CompletableFuture<T>> running = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> {
                            start.arriveAndAwaitAdvance();
                            return work.get();
                        },
                        task -> new Thread(task).start()))
                .limit(threads)
                .toList();
        return running.stream().map(CompletableFuture::join).toList();
    }
}

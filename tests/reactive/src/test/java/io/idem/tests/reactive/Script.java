package io.idem.tests.reactive;

import io.idem.tests.support.Keys;
import io.idem.tests.support.Request;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.util.Assert;
import org.springframework.web.server.ResponseStatusException;

/**
 * What a scripted handler is to do. An act after a question mark is done only in this JVM's first run for the order, and one
 * after an exclamation mark only in a child JVM.
 */
record Script(String order, List<String> acts) {

    private static final Set<String> done = ConcurrentHashMap.newKeySet();
    private static final Map<String, Gate> gates = new ConcurrentHashMap<>();

    /** A handler's answer. */
    record Receipt(String id, boolean declined) {}

    /** Holds a call at the act {@code pause}, without holding a thread. */
    record Gate(CompletableFuture<Void> reached, CompletableFuture<Void> opened) implements AutoCloseable {

        void awaitReached() {
            reached.orTimeout(1, TimeUnit.MINUTES).join();
        }

        void open() {
            opened.complete(null);
        }

        @Override
        public void close() {
            open();
        }
    }

    /** Has a handler of its own. */
    static final class OutOfStock extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static Script of(String acts) {
        return new Script(Keys.fresh(), List.of(acts.split(" ", -1)));
    }

    Request sentTo(int port, String path) {
        return Request.post(port, path).key(order).json(json());
    }

    String json() {
        return "{\"order\":\"%s\",\"acts\":[\"%s\"]}".formatted(order, String.join("\",\"", acts));
    }

    Gate gate() {
        return gates.computeIfAbsent(order, first -> new Gate(new CompletableFuture<>(), new CompletableFuture<>()));
    }

    CompletableFuture<Void> pause() {
        gate().reached().complete(null);
        return gate().opened().copy();
    }

    /** Says so, and goes on after some seconds, in which a test kills or freezes the JVM. */
    CompletableFuture<Void> hang() {
        System.out.println("Hanging at " + order);
        return new CompletableFuture<Void>().completeOnTimeout(null, 4, TimeUnit.SECONDS);
    }

    List<String> actsOfThisRun() {
        boolean first = done.add(order);
        boolean child = Boolean.getBoolean("child");
        return acts.stream()
                .filter(act -> (first || !act.startsWith("?")) && (child || !act.startsWith("!")))
                .map(act -> act.replaceFirst("^[?!]", ""))
                .toList();
    }

    /** For the acts that need no driver. */
    static void perform(String act) {
        switch (act) {
            case "fail" -> throw new IllegalStateException("As scripted");
            case "out-of-stock" -> throw new OutOfStock();
            case "not-found" -> throw new ResponseStatusException(HttpStatus.NOT_FOUND);
            case "sdk-time-out" -> throw new UncheckedIOException(new SocketTimeoutException());
            default -> Assert.isTrue(act.matches("decline|\\d{3}"), act);
        }
    }

    static ResponseEntity<Receipt> answerAfter(List<String> acts) {
        int status = acts.stream()
                .filter(act -> act.matches("\\d{3}"))
                .mapToInt(Integer::parseInt)
                .findFirst()
                .orElse(201);
        String id = new UUID(ThreadLocalRandom.current().nextLong(), 0).toString();
        return ResponseEntity.status(status)
                .location(URI.create("/receipts/" + id))
                .body(new Receipt(id, acts.contains("decline")));
    }
}

package io.idem.chaos;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A payment gateway in a process of its own. It writes each charge to its ledger before it answers, and so knows them
 * after a kill. {@code /charges} takes no keys: it charges whenever it is asked. {@code /keyed-charges}
 * honours each key until it is told to forget them.
 */
final class LedgerGateway {

    static final String READY = "Ready for charges";

    /** How many charges one mishap befalls. */
    private static final int VICTIMS = 8;

    /** What it does after charging, in place of answering. */
    enum Mishap {
        STALL,
        DROP,
        FAIL,
        /** It sends the client on to a receipt that is not there. */
        REDIRECT
    }

    private final Path ledger;
    private final Map<String, List<String>> charges;
    private final Map<String, Long> lookedUpAt = new HashMap<>();
    private final long startedAt = now();
    private final Queue<Mishap> mishaps = new ConcurrentLinkedQueue<>();

    private final Set<String> forgotten = new HashSet<>();

    private LedgerGateway(Path ledger) {
        this.ledger = ledger;
        this.charges = read(ledger);
    }

    public static void main(String[] arguments) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0]));
        HttpServer server = HttpServer.create(address, 200);
        server.createContext("/", new LedgerGateway(Path.of(arguments[1]))::serve);
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
        System.out.println(READY);
    }

    /** The ids of the charges, by order. An id is the order and the charge's number, from 1. */
    static Map<String, List<String>> read(Path ledger) {
        try (Stream<String> ids = Files.lines(ledger)) {
            return ids.collect(Collectors.groupingBy(
                    id -> id.substring(0, id.lastIndexOf('#')), HashMap::new, Collectors.toCollection(ArrayList::new)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Microseconds, on the clock that all processes of the run share. */
    static long now() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            exchange.getRequestBody().readAllBytes();
            String[] path = exchange.getRequestURI().getPath().split("/", -1);
            switch (path[1]) {
                case "mishaps" -> {
                    mishaps.addAll(Collections.nCopies(VICTIMS, Mishap.valueOf(path[2])));
                    answer(exchange, 200, "planned");
                }
                case "look-ups" -> answer(exchange, 200, lookUp(path[2]));
                case "reservations" -> answerOrFail(exchange, reserve(path[2]));
                case "payments" -> answerOrFail(exchange, onceFor(path[3], path[2]));
                case "refunds" -> answerOrFail(exchange, onceFor(path[4], refundOf(path[2] + "#" + path[3])));
                case "receipts" -> answer(exchange, 404, "no such receipt");
                case "forget-keys" -> answer(exchange, 200, forgetKeys());
                case "keyed-charges" -> {
                    String id = chargeOnce(path[2], path[3]);
                    if (failsAfterItsFirstCharge(path[2]) && id.endsWith("#1")) {
                        answer(exchange, 500, "charged, and failed");
                    } else {
                        answerOrFail(exchange, id);
                    }
                }
                default -> {
                    String id = charge(path[2], Long.parseLong(path[3]));
                    if (id == null) {
                        answer(exchange, 409, "too late");
                    } else {
                        answerOrFail(exchange, id);
                    }
                }
            }
        }
    }

    private synchronized String lookUp(String order) {
        long time = now();
        lookedUpAt.put(order, time);
        return charges.containsKey(order) ? charges.get(order).get(0) : String.valueOf(time);
    }

    private synchronized String reserve(String key) throws IOException {
        return charges.containsKey(key) ? charges.get(key).get(0) : book(key);
    }

    /** One order in twenty. The gateway repeats that error for as long as it knows the key, as Stripe does. */
    static boolean failsAfterItsFirstCharge(String order) {
        return order.hashCode() % 20 == 0;
    }

    private synchronized String chargeOnce(String order, String key) throws IOException {
        if (forgotten.remove(key) || !charges.containsKey(key)) {
            book(order, key);
        }
        List<String> ids = Objects.requireNonNull(charges.get(order));
        return ids.get(ids.size() - 1);
    }

    /** The name under which the ledger has a charge's refunds. */
    static String refundOf(String charge) {
        return "refund-of-" + charge.replace('#', '-');
    }

    /** Enters the name in the ledger unless the key has been seen, and returns the id that the key's first request has got. */
    private synchronized String onceFor(String key, String name) throws IOException {
        int made = charges.getOrDefault(name, List.of()).size();
        for (int number = 1; number <= made; number++) {
            if (charges.containsKey(key + "-made-" + number)) {
                return name + "#" + number;
            }
        }
        return book(name, key + "-made-" + (made + 1));
    }

    private synchronized String forgetKeys() {
        forgotten.addAll(charges.keySet());
        return "forgotten";
    }

    /** "Not charged" must stay true, so a look-up voids the charges that were meant before it and are still to come. */
    private synchronized @Nullable String charge(String order, long meantAt) throws IOException {
        return meantAt < lookedUpAt.getOrDefault(order, startedAt) ? null : book(order);
    }

    /** Enters each name in the ledger, in one write, so that a kill cannot part a charge from its key. Returns the first id. */
    private String book(String... names) throws IOException {
        List<String> entries = new ArrayList<>();
        for (String name : names) {
            List<String> ids = charges.computeIfAbsent(name, first -> new ArrayList<>());
            ids.add(name + "#" + (ids.size() + 1));
            entries.add(ids.get(ids.size() - 1));
        }
        Files.writeString(ledger, String.join("\n", entries) + "\n", StandardOpenOption.APPEND);
        return entries.get(0);
    }

    private void answerOrFail(HttpExchange exchange, String id) throws IOException {
        Mishap mishap = mishaps.poll();
        if (mishap == null) {
            answer(exchange, 200, id);
        } else if (mishap == Mishap.FAIL) {
            answer(exchange, List.of(500, 502, 504).get(mishaps.size() % 3), "charged, and failed");
        } else if (mishap == Mishap.REDIRECT) {
            exchange.getResponseHeaders().set("Location", "/receipts/gone");
            answer(exchange, 303, id);
        } else if (mishap == Mishap.STALL) {
            LockSupport.parkNanos(Charges.PATIENCE.multipliedBy(2).toNanos());
        }
    }

    private static void answer(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = text.getBytes(StandardCharsets.US_ASCII);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }
}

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
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A payment gateway in a process of its own. It writes each charge to its ledger before it answers, and so knows them
 * after a kill. {@code /charges} takes no keys: it charges whenever it is asked.
 */
final class LedgerGateway {

    static final String READY = "Ready for charges";

    /** How many charges one mishap befalls. */
    private static final int VICTIMS = 8;

    /** What it does after charging, in place of answering. */
    enum Mishap {
        STALL,
        DROP,
        FAIL
    }

    private final Path ledger;
    private final Map<String, List<String>> charges;
    private final Map<String, Long> lookedUpAt = new HashMap<>();
    private final long startedAt = now();
    private final Queue<Mishap> mishaps = new ConcurrentLinkedQueue<>();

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

    /** "Not charged" must stay true, so a look-up voids the charges that were meant before it and are still to come. */
    private synchronized @Nullable String charge(String order, long meantAt) throws IOException {
        return meantAt < lookedUpAt.getOrDefault(order, startedAt) ? null : book(order);
    }

    private String book(String order) throws IOException {
        List<String> ids = charges.computeIfAbsent(order, first -> new ArrayList<>());
        String id = order + "#" + (ids.size() + 1);
        Files.writeString(ledger, id + "\n", StandardOpenOption.APPEND);
        ids.add(id);
        return id;
    }

    private void answerOrFail(HttpExchange exchange, String id) throws IOException {
        Mishap mishap = mishaps.poll();
        if (mishap == null) {
            answer(exchange, 200, id);
        } else if (mishap == Mishap.FAIL) {
            answer(exchange, List.of(500, 502, 504).get(mishaps.size() % 3), "charged, and failed");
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

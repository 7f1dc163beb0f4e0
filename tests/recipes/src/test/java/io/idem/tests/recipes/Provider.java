package io.idem.tests.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;

/** A payment provider that honours keys. */
final class Provider implements AutoCloseable {

    enum Mishap {
        NONE,
        REFUSES_THE_CARD,
        CHARGES_AND_FAILS
    }

    final Queue<Mishap> mishaps = new ConcurrentLinkedQueue<>();
    final List<String> requests = new CopyOnWriteArrayList<>();

    /** By their keys. */
    final Map<String, String> charges = new ConcurrentHashMap<>();

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    Provider() throws IOException {
        server.createContext("/charges", exchange -> {
            String key = exchange.getRequestHeaders().getFirst("Idempotency-Key");
            Mishap mishap = Objects.requireNonNullElse(mishaps.poll(), Mishap.NONE);
            exchange.getRequestBody().readAllBytes();
            requests.add(key);
            String id = mishap == Mishap.REFUSES_THE_CARD
                    ? ""
                    : charges.computeIfAbsent(key, any -> UUID.randomUUID().toString());
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(
                    mishap == Mishap.NONE ? 200 : mishap == Mishap.REFUSES_THE_CARD ? 402 : 504, 0);
            exchange.getResponseBody().write(("{\"id\":\"" + id + "\",\"more\":true}").getBytes(UTF_8));
            exchange.close();
        });
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}

package io.idem.tests.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** As much of Stripe's API as the recipe uses. A known key gets its first answer, unless the parameters have changed. */
final class StripeMock implements AutoCloseable {

    static final String DECLINED_CARD = "pm_card_chargeDeclined";

    record Intent(String id, long cents, String step) {

        String json() {
            return "{\"object\":\"payment_intent\",\"status\":\"succeeded\",\"id\":\"%s\",\"amount\":%d}"
                    .formatted(id, cents);
        }
    }

    private record Answer(int status, String json) {

        static Answer error(int status, String type) {
            return new Answer(status, "{\"error\":{\"type\":\"%s\",\"message\":\"%s\"}}".formatted(type, type));
        }
    }

    private record Seen(Map<String, String> parameters, Answer answer) {}

    final List<Intent> charges = new CopyOnWriteArrayList<>();

    /** The ids of the refunded charges. */
    final List<String> refunds = new CopyOnWriteArrayList<>();

    /** The keys that have come again with other parameters. */
    final List<String> refusedKeys = new CopyOnWriteArrayList<>();

    /** Requests to this path take effect, and get a 504 in place of their answer. */
    volatile String losesAnswersOf = "";

    /** Whether the search has not yet heard of any charge. */
    volatile boolean searchLags;

    private final Map<String, Seen> byKey = new ConcurrentHashMap<>();
    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    StripeMock() throws IOException {
        server.createContext("/v1/", this::serve);
        server.start();
    }

    private void serve(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        Answer made = path.endsWith("/search")
                ? search(exchange.getRequestURI().getQuery())
                : once(path, exchange.getRequestHeaders().getFirst("Idempotency-Key"), formOf(exchange));
        Answer answer = path.equals(losesAnswersOf) ? Answer.error(504, "api_error") : made;
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        exchange.getResponseHeaders().set("Stripe-Should-Retry", "false");
        exchange.sendResponseHeaders(answer.status(), 0);
        exchange.getResponseBody().write(answer.json().getBytes(UTF_8));
        exchange.close();
    }

    private Answer once(String path, String key, Map<String, String> parameters) {
        Seen seen = byKey.computeIfAbsent(
                key,
                first -> new Seen(parameters, path.endsWith("/refunds") ? refund(parameters) : charge(parameters)));
        if (seen.parameters().equals(parameters)) {
            return seen.answer();
        }
        refusedKeys.add(key);
        return Answer.error(400, "idempotency_error");
    }

    private Answer charge(Map<String, String> parameters) {
        if (DECLINED_CARD.equals(parameters.get("payment_method"))) {
            return Answer.error(402, "card_error");
        }
        Intent intent = new Intent(
                "pi_" + UUID.randomUUID(), Long.parseLong(parameters.get("amount")), parameters.get("metadata[step]"));
        charges.add(intent);
        return new Answer(200, intent.json());
    }

    private Answer refund(Map<String, String> parameters) {
        refunds.add(parameters.get("payment_intent"));
        return new Answer(200, "{\"object\":\"refund\",\"id\":\"re_%s\"}".formatted(UUID.randomUUID()));
    }

    private Answer search(String query) {
        String found = charges.stream()
                .filter(intent -> !searchLags && query.contains(intent.step()))
                .map(Intent::json)
                .collect(Collectors.joining(","));
        return new Answer(200, "{\"object\":\"search_result\",\"has_more\":false,\"data\":[%s]}".formatted(found));
    }

    private static Map<String, String> formOf(HttpExchange exchange) throws IOException {
        return Stream.of(new String(exchange.getRequestBody().readAllBytes(), UTF_8).split("&"))
                .map(field -> field.split("=", 2))
                .collect(Collectors.toMap(
                        field -> URLDecoder.decode(field[0], UTF_8), field -> URLDecoder.decode(field[1], UTF_8)));
    }

    void reset() {
        charges.clear();
        refunds.clear();
        refusedKeys.clear();
        losesAnswersOf = "";
        searchLags = false;
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}

package io.idem.sample.browser;

import static org.assertj.core.api.Assertions.assertThatNoException;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.core.io.ClassPathResource;

/** Serves the helper and one page, gives the answers that a test has lined up, and notes what it was sent. */
final class ScriptedSite implements AutoCloseable {

    record Sent(String path, Headers headers, String body, Instant at) {
        String key() {
            return headers.getFirst("Idempotency-Key");
        }
    }

    interface Reply {
        void send(HttpExchange exchange) throws IOException;
    }

    static final Reply LOST = HttpExchange::close;
    static final Reply NEVER = exchange -> {};
    static final Reply BROKEN_OFF = exchange -> {
        exchange.sendResponseHeaders(200, 100);
        exchange.getResponseBody().write('{');
        exchange.getResponseBody().flush();
        exchange.close();
    };

    final List<Sent> posts = new CopyOnWriteArrayList<>();
    final List<Sent> tokenRequests = new CopyOnWriteArrayList<>();
    final Queue<Reply> replies = new ConcurrentLinkedQueue<>();
    final Queue<Reply> tokenReplies = new ConcurrentLinkedQueue<>();
    volatile int tokenSeconds = 600;

    /** The helper's script is sent when this is complete. */
    volatile CompletableFuture<Void> scriptArrives = CompletableFuture.completedFuture(null);

    private volatile String page = "";
    private final HttpServer server;

    ScriptedSite() throws IOException {

        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            // Or Chromium would itself repeat a request that is lost on a kept connection.
            exchange.getResponseHeaders().set("Connection", "close");
            exchange.getResponseHeaders().set("Access-Control-Allow-Origin", "*");
            exchange.getResponseHeaders().set("Access-Control-Allow-Headers", "*");
            String path = exchange.getRequestURI().getPath();
            if (!exchange.getRequestMethod().equals("POST")) {
                get(path).send(exchange);
                return;
            }
            Sent sent = new Sent(
                    path,
                    exchange.getRequestHeaders(),
                    new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8),
                    Instant.now());
            if (path.contains("/tokens/")) {
                tokenRequests.add(sent);
                String issued = "{\"token\":\"t" + tokenRequests.size() + "\",\"expiresIn\":" + tokenSeconds + "}";
                Objects.requireNonNullElse(tokenReplies.poll(), reply(200, issued))
                        .send(exchange);
            } else {
                posts.add(sent);
                Objects.requireNonNullElse(replies.poll(), reply(200, "done", "Content-Type", "text/html"))
                        .send(exchange);
            }
        });
        server.start();
    }

    private Reply get(String path) throws IOException {
        if (!path.startsWith("/app/idem/")) {
            return reply(200, page, "Content-Type", "text/html");
        }
        boolean script = path.endsWith(".js");
        String file = new ClassPathResource(path.replace("/app", "META-INF/resources"))
                .getContentAsString(StandardCharsets.UTF_8);
        Reply reply = reply(200, file, "Content-Type", script ? "text/javascript" : "text/css");
        return !script
                ? reply
                : exchange -> {
                    var unused =
                            scriptArrives.thenRun(() -> assertThatNoException().isThrownBy(() -> reply.send(exchange)));
                };
    }

    /** The headers are names and values in turn. */
    static Reply reply(int status, String body, String... headers) {
        return exchange -> {
            for (int i = 0; i < headers.length; i += 2) {
                exchange.getResponseHeaders().set(headers[i], headers[i + 1]);
            }
            byte[] bytes = body.getBytes(StandardCharsets.UTF_8);
            exchange.sendResponseHeaders(status, bytes.length == 0 ? -1 : bytes.length);
            exchange.getResponseBody().write(bytes);
            exchange.close();
        };
    }

    static Reply problem(int status, String code, String... headers) {
        return reply(status, "{\"code\":\"" + code + "\"}", headers);
    }

    void open(Browser browser, String html) {
        browser.driver.get(show(html));
    }

    /** Returns the page's address, which has a context path, as in an application that is not at the root. */
    String show(String html) {
        page = "<!doctype html>" + html + "<script type=module src=/app/idem/idem.js></script>";
        return url("/app/page");
    }

    String url(String path) {
        return "http://127.0.0.1:" + server.getAddress().getPort() + path;
    }

    @Override
    public void close() {
        server.stop(0);
    }
}

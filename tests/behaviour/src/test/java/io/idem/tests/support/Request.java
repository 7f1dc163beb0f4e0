package io.idem.tests.support;

import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** An HTTP request to a port on loopback. Each method returns a new one, so a request can be sent again or varied. */
public final class Request {

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final HttpRequest request;

    private Request(HttpRequest.Builder builder) {
        this.request = builder.build();
    }

    public static Request post(int port, String path) {
        return new Request(HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(Duration.ofSeconds(60))
                .POST(BodyPublishers.noBody()));
    }

    public Request method(String method) {
        return new Request(copy().method(method, request.bodyPublisher().orElseThrow()));
    }

    public Request key(String key) {
        return header("Idempotency-Key", key);
    }

    /** Adds a value. */
    public Request header(String name, String value) {
        return new Request(copy().header(name, value));
    }

    public Request json(String json) {
        return body("application/json", json);
    }

    public Request form(String form) {
        return body("application/x-www-form-urlencoded", form);
    }

    public Request body(String contentType, String text) {
        return body(contentType, text.getBytes(StandardCharsets.UTF_8));
    }

    public Request body(String contentType, byte[] bytes) {
        return body(contentType, BodyPublishers.ofByteArray(bytes));
    }

    public Request chunked(String contentType, byte[] bytes) {
        return body(contentType, BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(bytes)));
    }

    public Reply send() {
        return sendAsync().join();
    }

    public CompletableFuture<Reply> sendAsync() {
        // The request's own time-out ends with the headers.
        return CLIENT.sendAsync(request, BodyHandlers.ofByteArray())
                .orTimeout(90, TimeUnit.SECONDS)
                .thenApply(Reply::new);
    }

    private Request body(String contentType, BodyPublisher body) {
        return new Request(copy().setHeader("Content-Type", contentType).method(request.method(), body));
    }

    private HttpRequest.Builder copy() {
        return HttpRequest.newBuilder(request, (name, value) -> true);
    }
}

package io.idem.sample.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.UUID;
import org.springframework.http.HttpHeaders;

/** Calls the shop over HTTP Basic. An empty account is nobody. */
public record Client(Shop shop, String account) {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final ObjectMapper JSON = new ObjectMapper();

    public record Answer(int status, String body, String location, boolean replayed, String cookie) {

        public String text(String member) {
            try {
                return JSON.readTree(body).path(member).asText();
            } catch (IOException e) {
                throw new UncheckedIOException(status + " " + body, e);
            }
        }
    }

    public Answer order(String sku, String key) {
        return post("/api/orders", "{\"sku\":\"" + sku + "\"}", "Idempotency-Key", key);
    }

    /** Orders a new product, and returns the order's number. */
    public String newOrder() {
        Answer answer = order(shop.newProduct(10), UUID.randomUUID().toString());
        assertThat(answer.status()).as(answer.body()).isEqualTo(201);
        return answer.text("number");
    }

    public Answer post(String path) {
        return send(HttpRequest.newBuilder().POST(HttpRequest.BodyPublishers.noBody()), path);
    }

    /** The provider takes the money, and neither answers nor calls back. The order waits for the finisher. */
    public void payAndLoseTheAnswer(String order) {
        Answer answer = post("/api/orders/" + order + "/pay?loseAnswer=true");
        assertThat(answer.status()).as(answer.body()).isEqualTo(504);
    }

    public Answer pay(String order) {
        return post("/api/orders/" + order + "/pay");
    }

    public Answer postForm(String path, String form) {
        return post(path, "application/x-www-form-urlencoded", form.getBytes(StandardCharsets.UTF_8));
    }

    /** Posts the checkout form with a fresh token. */
    public Answer checkout(String form) {
        return checkout(form, post("/idem/tokens/checkout").text("token"));
    }

    public Answer checkout(String form, String token) {
        return postForm("/checkout", form + "&_idem_key=" + token);
    }

    public Answer get(String path) {
        return send(HttpRequest.newBuilder(), path);
    }

    /** Follows a redirect within its session, which holds the next page's message. */
    public Answer follow(Answer redirect) {
        assertThat(redirect.status()).isEqualTo(302);
        return send(
                HttpRequest.newBuilder().header("Cookie", redirect.cookie()),
                redirect.location().replace(shop.url(""), ""));
    }

    /** Posts JSON. The headers are names and values in turn. */
    public Answer post(String path, String json, String... headers) {
        return post(path, "application/json", json.getBytes(StandardCharsets.UTF_8), headers);
    }

    public Answer post(String path, String type, byte[] body, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder()
                .header("Content-Type", type)
                .POST(HttpRequest.BodyPublishers.ofByteArray(body));
        return send(headers.length == 0 ? request : request.headers(headers), path);
    }

    private Answer send(HttpRequest.Builder request, String path) {
        if (!account.isEmpty()) {
            request.header(
                    "Authorization", "Basic " + HttpHeaders.encodeBasicAuth(account, "demo", StandardCharsets.UTF_8));
        }
        HttpResponse<String> response = HTTP.sendAsync(
                        request.uri(URI.create(shop.url(path)))
                                .timeout(Duration.ofMinutes(2))
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .join();
        return new Answer(
                response.statusCode(),
                response.body(),
                response.headers().firstValue("Location").orElse(""),
                response.headers().firstValue("Idempotent-Replayed").isPresent(),
                response.headers().firstValue("Set-Cookie").orElse("").replaceAll(";.*", ""));
    }
}

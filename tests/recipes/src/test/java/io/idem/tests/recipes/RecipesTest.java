package io.idem.tests.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.testservers.DatabaseServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;

/** What docs/recipes.md says of each recipe, over HTTP and on PostgreSQL. */
class RecipesTest {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final String JSON = "application/json";
    private static final String FORM = "application/x-www-form-urlencoded";

    @AutoClose
    private static Provider provider;

    @AutoClose
    private static ConfigurableApplicationContext shop;

    private final String id = UUID.randomUUID().toString();

    @SpringBootApplication
    static class Shop {}

    @BeforeAll
    static void start() throws IOException {
        provider = new Provider();
        Map<String, String> settings =
                new HashMap<>(DatabaseServer.postgres().newDatabase().properties());
        settings.putAll(Map.of("server.port", "0", "provider.url", provider.url()));
        shop = SpringApplication.run(
                Shop.class,
                settings.entrySet().stream().map(setting -> "--" + setting).toArray(String[]::new));
    }

    @BeforeEach
    void forgetCharges() {
        provider.charges.clear();
        provider.requests.clear();
    }

    @Test
    void aPaymentWhoseAnswerIsLostAndWhoseBookingFailsIsChargedAndBookedOnce() {
        provider.mishaps.add(Provider.Mishap.CHARGES_AND_FAILS);
        assertThat(pay(1200).statusCode()).isEqualTo(503);
        sql("ALTER TABLE payment ADD CONSTRAINT broken CHECK (FALSE) NOT VALID").update();
        assertThat(pay(1200).statusCode()).isEqualTo(503);
        sql("ALTER TABLE payment DROP CONSTRAINT broken").update();

        assertReplays(pay(1200), pay(1200), 200);

        assertThat(pay(999).statusCode()).isEqualTo(422);
        assertThat(provider.requests).hasSize(2);
        assertThat(provider.charges).hasSize(1);
        assertThat(column("SELECT charge FROM payment WHERE order_number = ?"))
                .containsExactlyElementsOf(provider.charges.values());
    }

    @Test
    void aRefusedCardLeavesTheKeyFree() {
        provider.mishaps.add(Provider.Mishap.REFUSES_THE_CARD);

        assertThat(pay(1200).statusCode()).isEqualTo(402);
        assertThat(pay(1200).statusCode()).isEqualTo(200);

        assertThat(column("SELECT charge FROM payment WHERE order_number = ?")).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"json, ''", "form, success"})
    void aWebhookIsBookedOnceThoughItsRetriesDifferAndAForgeryComesFirst(String kind, String answer)
            throws GeneralSecurityException {
        assertThat(notify(kind, "PAID", 1, 1, "guess").statusCode()).isEqualTo(403);

        for (int attempt = 1; attempt <= 3; attempt++) {
            HttpResponse<String> response = notify(kind, "PAID", 1200, attempt, "your-secret");
            assertThat(response.statusCode()).isEqualTo(200);
            assertThat(response.body()).isEqualTo(answer);
        }

        assertThat(notify(kind, "PAID", 1200, 4, "guess").statusCode()).isEqualTo(403);
        assertThat(notify(kind, "PAID", 999, 5, "your-secret").statusCode()).isEqualTo(422);
        assertThat(notify(kind, "REFUNDED", 1200, 1, "your-secret").statusCode())
                .isEqualTo(200);
        assertThat(column("SELECT status || ' ' || cents FROM ledger WHERE payment = ?"))
                .containsExactlyInAnyOrder("PAID 1200", "REFUNDED 1200");
    }

    @Test
    void aCheckoutFormThatIsSentTwiceOrdersOnce() {
        String page = send(request("/checkout")).body();
        String form =
                "sku=" + id + "&_idem_key=" + page.replaceAll("(?s).*name=\"_idem_key\" value=\"([^\"]+)\".*", "$1");

        HttpResponse<String> first = post("/checkout", FORM, form);
        assertReplays(first, post("/checkout", FORM, form), 302);

        assertThat(column("SELECT id FROM orders WHERE sku = ?"))
                .singleElement()
                .satisfies(order -> assertThat(
                                first.headers().firstValue("Location").orElseThrow())
                        .endsWith(order));
        assertThat(send(request("/idem/idem.js")).statusCode()).isEqualTo(200);
    }

    @Test
    void aGuardedServiceUnderAPlainControllerOrdersOnce() {
        assertReplays(
                post("/orders", FORM, "sku=" + id, "Idempotency-Key", id),
                post("/orders", FORM, "sku=" + id, "Idempotency-Key", id),
                200);

        assertThat(post("/orders", FORM, "sku=" + id).body()).contains("key-missing");
        assertThat(column("SELECT id FROM orders WHERE sku = ?")).hasSize(1);
    }

    private HttpResponse<String> pay(int cents) {
        return post("/payments", JSON, "{\"order\":\"%s\",\"cents\":%d}".formatted(id, cents), "Idempotency-Key", id);
    }

    private HttpResponse<String> notify(String kind, String status, int cents, int attempt, String secret)
            throws GeneralSecurityException {
        String signed = (kind.equals("json")
                        ? "{\"attempt\":%d,\"cents\":%d,\"id\":\"%s\",\"payment\":\"%s\",\"status\":\"%s\",\"time\":%d}"
                        : "attempt=%d&cents=%d&id=%s&payment=%s&status=%s&time=%d")
                .formatted(attempt, cents, id + status, id, status, 1_800_000_000 + 60 * attempt);
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256"));
        String signature = HexFormat.of().formatHex(mac.doFinal(signed.getBytes(UTF_8)));
        return kind.equals("json")
                ? post("/webhooks/json", JSON, signed, "X-Signature", signature)
                : post("/webhooks/form", FORM, "sign=" + signature + "&" + signed);
    }

    private static void assertReplays(HttpResponse<String> first, HttpResponse<String> repeat, int status) {
        assertThat(List.of(first.statusCode(), repeat.statusCode())).containsOnly(status);
        assertThat(repeat.body()).isEqualTo(first.body());
        assertThat(repeat.headers().firstValue("Location"))
                .isEqualTo(first.headers().firstValue("Location"));
        assertThat(first.headers().firstValue("Idempotent-Replayed")).isEmpty();
        assertThat(repeat.headers().firstValue("Idempotent-Replayed")).contains("true");
    }

    private List<String> column(String query) {
        return sql(query).param(id).query(String.class).list();
    }

    private static JdbcClient.StatementSpec sql(String sql) {
        return shop.getBean(JdbcClient.class).sql(sql);
    }

    private static HttpResponse<String> post(String path, String type, String body, String... header) {
        HttpRequest.Builder request =
                request(path).header("Content-Type", type).POST(HttpRequest.BodyPublishers.ofString(body));
        return send(header.length == 0 ? request : request.headers(header));
    }

    private static HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(
                URI.create("http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port") + path));
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) {
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }
}

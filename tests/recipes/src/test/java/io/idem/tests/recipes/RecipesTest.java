package io.idem.tests.recipes;

import static io.idem.tests.recipes.StripeMock.DECLINED_CARD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import io.idem.tests.recipes.StripeMock.Intent;
import io.idem.testservers.DatabaseServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.time.Duration;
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
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;

/** What the guide says of each of its whole examples, over HTTP and on PostgreSQL. */
class RecipesTest {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final String JSON = "application/json";
    private static final String CARD = "pm_card_visa";
    private static final String FORM = "application/x-www-form-urlencoded";

    @AutoClose
    private static StripeMock stripe;

    @AutoClose
    private static ConfigurableApplicationContext shop;

    private final String id = UUID.randomUUID().toString();

    @SpringBootApplication
    static class Shop {}

    @BeforeAll
    static void start() throws IOException {
        stripe = new StripeMock();
        Map<String, String> settings =
                new HashMap<>(DatabaseServer.postgres().newDatabase().properties());
        settings.putAll(Map.of("server.port", "0", "stripe.url", stripe.url(), "payments.finish-after", "400ms"));
        shop = SpringApplication.run(
                Shop.class,
                settings.entrySet().stream().map(setting -> "--" + setting).toArray(String[]::new));
    }

    /** The finisher comes soon, so a test changes what it needs before it lets the finisher's retry succeed. */
    @Nested
    class APayment {

        @BeforeEach
        void stockAProduct() {
            stripe.reset();
            repairBookings();
            sql("INSERT INTO product VALUES (?, 1200, 5)").param(id).update();
        }

        @Test
        void isChargedAndBookedOnce() {
            assertReplays(buy("/payments", CARD), buy("/payments", CARD), 200);

            assertThat(buy("/payments", "pm_another").statusCode()).isEqualTo(422);
            assertOneChargeIsBooked();
        }

        @Test
        void withADeclinedCardLeavesNoRowAndAFreeKey() {
            assertThat(buy("/payments", DECLINED_CARD).statusCode()).isEqualTo(402);
            assertThat(bookedCharges()).isEmpty();

            assertThat(buy("/payments", CARD).statusCode()).isEqualTo(200);
            assertOneChargeIsBooked();
        }

        @Test
        void whoseBookingFailsIsFinishedWithoutARetryAtThePriceThatWasCharged() {
            breakBookings();
            assertThat(buy("/payments", CARD).statusCode()).isEqualTo(503);
            raisePrice();
            repairBookings();

            awaitNoOpenCall();

            assertOneChargeIsBooked();
            HttpResponse<String> late = buy("/payments", CARD);
            assertThat(late.headers().firstValue("Idempotent-Replayed")).contains("true");
            assertThat(late.body()).contains("\"cents\":1200");
        }

        @Test
        void whoseAnswerIsLostIsSentAgainWithTheSameKeyAndParameters() {
            stripe.searchLags = true;
            stripe.losesAnswersOf = "/v1/payment_intents";
            assertThat(buy("/payments", CARD).statusCode()).isEqualTo(503);
            stripe.losesAnswersOf = "";

            awaitNoOpenCall();

            assertOneChargeIsBooked();
            assertThat(stripe.refusedKeys).isEmpty();
        }

        @Test
        void whoseAnswerIsLostIsLookedUpThoughThePriceHasChanged() {
            stripe.searchLags = true;
            stripe.losesAnswersOf = "/v1/payment_intents";
            assertThat(buy("/payments", CARD).statusCode()).isEqualTo(503);
            raisePrice();
            stripe.searchLags = false;

            awaitNoOpenCall();

            assertOneChargeIsBooked();
        }

        @ParameterizedTest
        @ValueSource(strings = {"/payments", "/guide/orders"})
        void forASoldOutProductIsRefundedAndItsRetryChargesAnew(String path) {
            setStock(0);
            assertThat(buy(path, CARD).statusCode()).isEqualTo(410);
            assertOneChargeIsRefunded();

            setStock(1);
            assertThat(buy(path, CARD).statusCode()).isEqualTo(200);

            assertThat(stripe.charges).hasSize(2);
            assertThat(bookedCharges()).containsExactly(stripe.charges.get(1).id());
        }

        @Test
        void whoseRefundGetsNoAnswerIsRefundedOnceAndNeverBooked() {
            setStock(0);
            stripe.losesAnswersOf = "/v1/refunds";
            assertThat(buy("/payments", CARD).statusCode()).isEqualTo(410);
            setStock(1);
            stripe.losesAnswersOf = "";

            awaitNoOpenCall();

            assertOneChargeIsRefunded();
        }

        @Test
        void thatSellsOutBeforeTheFinisherComesIsRefunded() {
            breakBookings();
            assertThat(buy("/payments", CARD).statusCode()).isEqualTo(503);
            setStock(0);

            awaitNoOpenCall();

            assertOneChargeIsRefunded();
        }

        @Test
        void thatAnOperatorHoldsIsRefusedUntilItIsResumed() {
            breakBookings();
            assertThat(buy("/guide/orders", CARD).statusCode()).isEqualTo(503);
            repairBookings();

            assertThat(records().hold(openCalls().get(0))).isTrue();
            assertThat(buy("/guide/orders", CARD).body()).contains("outcome-unknown");
            assertThat(records().resume(openCalls().get(0))).isTrue();

            assertThat(buy("/guide/orders", CARD).statusCode()).isEqualTo(200);
            assertOneChargeIsBooked();
        }

        @Test
        void thatPersistsItsRowFirstKeepsItAfterADeclinedCard() {
            assertThat(buy("/traps/early-row", DECLINED_CARD).statusCode()).isEqualTo(402);

            assertThat(bookedCharges()).singleElement().isNull();
            assertThat(buy("/traps/early-row", CARD).statusCode()).isEqualTo(422);
        }

        @Test
        void thatPersistsItsRowFirstLosesItWithRollbackFor() {
            assertThat(buy("/traps/early-row-rolled-back", DECLINED_CARD).statusCode())
                    .isEqualTo(402);
            assertThat(buy("/traps/early-row-rolled-back", CARD).statusCode()).isEqualTo(200);

            assertOneChargeIsBooked();
        }

        @Test
        void thatSendsANewIdOnEachTryHasItsKeyRefused() {
            stripe.losesAnswersOf = "/v1/payment_intents";
            assertThat(buy("/traps/new-id", CARD).statusCode()).isEqualTo(503);
            stripe.losesAnswersOf = "";

            assertThat(buy("/traps/new-id", CARD).statusCode()).isEqualTo(503);

            assertThat(stripe.refusedKeys).hasSize(1);
            assertThat(stripe.charges).hasSize(1);
            assertThat(bookedCharges()).isEmpty();
            assertThat(openCalls()).isNotEmpty();
        }

        @Test
        void thatReadsThePriceAgainBooksAnAmountThatWasNotCharged() {
            breakBookings();
            assertThat(buy("/traps/new-price", CARD).statusCode()).isEqualTo(503);
            raisePrice();
            repairBookings();

            assertThat(buy("/traps/new-price", CARD).statusCode()).isEqualTo(200);

            assertThat(stripe.charges).extracting(Intent::cents).containsExactly(1200L);
            assertThat(column("SELECT cents FROM payment WHERE sku = ?")).containsExactly("1500");
        }

        @ParameterizedTest
        @CsvSource({"/traps/loop-by-sku, 1", "/traps/loop-by-position, 2"})
        void ofTwoEqualLinesChargesBothOnlyIfTheStepsAreNamedByPosition(String path, int charges) {
            String lines = "[" + purchase(CARD) + "," + purchase(CARD) + "]";

            assertThat(post(path, JSON, lines, "Idempotency-Key", id).statusCode())
                    .isEqualTo(200);

            assertThat(bookedCharges()).hasSize(2);
            assertThat(stripe.charges).hasSize(charges);
        }

        private HttpResponse<String> buy(String path, String card) {
            return post(path, JSON, purchase(card), "Idempotency-Key", id);
        }

        private String purchase(String card) {
            return "{\"sku\":\"%s\",\"card\":\"%s\"}".formatted(id, card);
        }

        private void breakBookings() {
            sql("ALTER TABLE payment ADD CONSTRAINT broken CHECK (FALSE) NOT VALID")
                    .update();
        }

        private void repairBookings() {
            sql("ALTER TABLE payment DROP CONSTRAINT IF EXISTS broken").update();
        }

        private void raisePrice() {
            sql("UPDATE product SET cents = 1500 WHERE sku = ?").param(id).update();
        }

        private void setStock(int stock) {
            sql("UPDATE product SET stock = ? WHERE sku = ?").params(stock, id).update();
        }

        private IdempotencyRecords records() {
            return shop.getBean(IdempotencyRecords.class);
        }

        private List<IdempotencyRecord> openCalls() {
            return records().listInDoubt(100).stream()
                    .filter(call -> call.key().equals(id))
                    .toList();
        }

        /** A call that the finisher is running is not listed as open, so this asks the table. */
        private void awaitNoOpenCall() {
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> column("SELECT operation FROM idem_record WHERE idem_key = ? AND state = 'running'")
                            .isEmpty());
        }

        private List<String> bookedCharges() {
            return column("SELECT charge FROM payment WHERE sku = ?");
        }

        private void assertOneChargeIsBooked() {
            assertThat(stripe.charges).extracting(Intent::cents).containsExactly(1200L);
            assertThat(stripe.refunds).isEmpty();
            assertThat(bookedCharges()).containsExactly(stripe.charges.get(0).id());
            assertThat(column("SELECT cents FROM payment WHERE sku = ?")).containsExactly("1200");
        }

        private void assertOneChargeIsRefunded() {
            assertThat(stripe.charges).hasSize(1);
            assertThat(stripe.refunds).containsExactly(stripe.charges.get(0).id());
            assertThat(bookedCharges()).isEmpty();
        }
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

package io.idem.tests.guide;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.idem.tests.guide.Examples.Outside;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.simple.JdbcClient;

/** What the guide says of its examples, on the H2 database that its first page begins with. */
@ExtendWith(OutputCaptureExtension.class)
class GuideTest {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @AutoClose
    private static final ConfigurableApplicationContext shop = start();

    private final String key = UUID.randomUUID().toString();
    private final String order = "{\"sku\":\"" + key + "\"}";
    private final String refund = "{\"payment\":\"" + key + "\",\"cents\":5}";
    private final Outside outside = shop.getBean(Outside.class);

    @EnableAutoConfiguration(
            excludeName = "org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration")
    @Import({
        OrderController.class,
        Refusing.class,
        Outside.class,
        Examples.Confirmations.class,
        Examples.Refunds.class,
        Examples.Checkout.class,
        Examples.OldClients.class,
        Examples.Audit.class,
        Examples.Audited.class,
        Examples.Errors.class
    })
    static class Shop {}

    private static ConfigurableApplicationContext start() {
        return SpringApplication.run(
                Shop.class,
                "--server.port=0",
                "--spring.data.jpa.repositories.enabled=false",
                "--logging.level.io.idem=debug",
                "--idem.lock-wait=0s",
                "--idem.token.max-per-minute=1",
                "--idem.http.max-request-size=1KB");
    }

    @Test
    void theFirstOrderIsPlacedOnce() {
        assertThat(List.of(
                        post("/orders", key, order),
                        post("/orders", key, order),
                        post("/orders", key, "{}"),
                        post("/orders", null, order)))
                .containsExactly("200", "200 replay", "422 key-reused", "400 key-missing");
        assertThat(rows("orders WHERE sku = ?")).isOne();
    }

    @ParameterizedTest
    @CsvSource({
        "rolled-back, true, 200, 0",
        "rolled-back, false, 200, 0",
        "committed, true, 200 replay, 1",
        "committed, false, 409 outcome-unknown, 1",
        "safe, true, 200, 2",
        "safe, false, 200, 2"
    })
    void theRetryAfterAnAuditRowAndAnErrorInAnEnvelope(String how, boolean named, String retry, int auditRows) {
        String path = "/audited?how=" + how + "&named=" + named;

        assertThat(List.of(post(path, key, order), post(path, key, order))).containsExactly("200", retry);
        assertThat(rows("ledger WHERE payment = ?")).isEqualTo(auditRows);
    }

    @Test
    void aMailAndAMessageInStepsAreSentOnceThoughTheTransactionFails() {
        outside.failing.add("save " + key);
        assertThat(post("/confirmations", key, order)).isEqualTo("500");
        outside.failing.clear();

        assertThat(post("/confirmations", key, order)).isEqualTo("200");
        assertThat(acts()).hasSize(2);
    }

    @Test
    void aLockDoesNotStopASecondRefundUnderANewKey() {
        outside.failing.add("refund " + key);
        assertThat(post("/refunds/locked", key, refund)).isEqualTo("500");
        outside.failing.clear();

        assertThat(post("/refunds/locked", key + "-new", refund)).isEqualTo("200");
        assertThat(acts()).hasSize(2);
    }

    @Test
    void aBusinessKeyStopsIt() {
        outside.failing.add("refund " + key);
        assertThat(post("/refunds", key, refund)).isEqualTo("500");
        outside.failing.clear();

        assertThat(post("/refunds", key + "-new", refund)).isEqualTo("409 outcome-unknown");
        assertThat(acts()).hasSize(1);
    }

    @Test
    void aStepWithoutAKeyThrowsBeforeItsWorkUnlessTheControllerMakesAKeyUp(CapturedOutput log) {
        assertThat(post("/refunds/optional", null, refund)).isEqualTo("500");
        assertThat(acts()).isEmpty();
        assertThat(log).contains("required = false");

        assertThat(List.of(post("/payments", null, order), post("/payments", null, order)))
                .containsOnly("200");
        assertThat(List.of(post("/payments", key, order), post("/payments", key, order)))
                .containsOnly("200");
        assertThat(acts()).hasSize(3);
    }

    @Test
    void eachLogLineOfTheTroubleshootingPageIsARealOne(CapturedOutput log) throws IOException {
        List<String> answers = new ArrayList<>(List.of(
                post("/orders", null, order),
                post("/orders", "\"open", order),
                post("/orders", "short", order),
                post("/checkout", key, ""),
                post("/orders", key, "\"" + "x".repeat(2000) + "\"")));
        post("/orders", key, order);
        answers.add(post("/orders", key, "{}"));
        send("/orders", key + "-signed", order, "Authorization", "Bearer first").join();
        answers.add(send("/orders", key + "-signed", order, "Authorization", "Bearer renewed")
                .join());
        for (String path : List.of("/sdk", "/report", "/idem/tokens/checkout")) {
            post(path, key, "");
            answers.add(post(path, key, ""));
        }
        answers.addAll(whileACallRuns());
        answers.add(withoutTable());

        String page = Files.readString(Path.of("../../docs/guide/troubleshooting.md"));
        assertThat(answers)
                .hasSize(13)
                .doesNotHaveDuplicates()
                .allSatisfy(answer -> assertThat(page).contains("## `" + answer.substring(4) + "`"));
        assertThat(Pattern.compile("(?m)^(?:DEBUG|INFO|WARN|ERROR) +(.+)$")
                        .matcher(page)
                        .results())
                .hasSizeGreaterThanOrEqualTo(answers.size())
                .allSatisfy(line -> assertThat(log.getAll().replaceAll("\\p{XDigit}{64}", "3f9c…"))
                        .contains(line.group(1)));
    }

    private List<String> whileACallRuns() {
        Refusing.Gate gate = shop.getBean(Refusing.class).gate();
        CompletableFuture<String> first = send("/stock", key, "");
        gate.entered().acquireUninterruptibly();
        List<String> answers = List.of(post("/stock", key, ""), post("/stock", key + "-other", ""));
        gate.open().release();
        first.join();
        return answers;
    }

    private String withoutTable() {
        JdbcClient db = shop.getBean(JdbcClient.class);
        db.sql("ALTER TABLE idem_record RENAME TO away").update();
        try {
            return post("/orders", key + "-later", order);
        } finally {
            db.sql("ALTER TABLE away RENAME TO idem_record").update();
        }
    }

    private List<String> acts() {
        return outside.seen.stream().filter(act -> act.endsWith(key)).toList();
    }

    private int rows(String where) {
        return shop.getBean(JdbcClient.class)
                .sql("SELECT count(*) FROM " + where)
                .param(key)
                .query(Integer.class)
                .single();
    }

    private static String post(String path, String key, String body) {
        return send(path, key, body).join();
    }

    /** Returns the status, with a refusal's code or "replay". */
    private static CompletableFuture<String> send(String path, String key, String body, String... header) {
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port") + path))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body));
        if (key != null) {
            request.header("Idempotency-Key", key);
        }
        return HTTP.sendAsync(
                        (header.length == 0 ? request : request.headers(header)).build(),
                        HttpResponse.BodyHandlers.ofString())
                .thenApply(answer -> answer.statusCode()
                        + (answer.headers().firstValue("Idempotent-Replayed").isPresent() ? " replay" : "")
                        + (answer.body().contains("urn:idem:problem")
                                ? " " + JsonPath.read(answer.body(), "$.code")
                                : ""));
    }
}

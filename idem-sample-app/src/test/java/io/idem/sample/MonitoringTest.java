package io.idem.sample;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import io.idem.sample.support.Client;
import io.idem.sample.support.Shop;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.RedisServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The alert rules and the dashboard, against what the shop exports after each kind of trouble has happened once. */
class MonitoringTest {

    private static final Path MONITORING =
            Path.of("../monitoring").toAbsolutePath().normalize();
    private static final ObjectMapper JSON = new ObjectMapper();

    @TempDir
    static Path folder;

    /** By series, before and after the trouble. */
    private static Map<String, String> calm;

    private static Map<String, String> troubled;

    /** Each call is left open, with a step in doubt that the finisher may send again. */
    static class Couriers {
        private final Idempotency idempotency;

        Couriers(Idempotency idempotency) {
            this.idempotency = idempotency;
        }

        @Idempotent(name = "finished-later", key = "#parcel", finishAfter = "30m")
        void waitForTheFinisher(String parcel) {
            send();
        }

        @Idempotent(name = "given-up", key = "#parcel", finishAfter = "200ms")
        void beGivenUp(String parcel) {
            send();
        }

        private void send() {
            idempotency.step("send").whenInDoubt(WhenInDoubt.RERUN).run(key -> {
                throw new IllegalStateException("The courier has not answered");
            });
        }
    }

    @BeforeAll
    static void causeTrouble() throws Exception {
        Database database = DatabaseServer.postgres().newDatabase();
        try (RedisServer redis = RedisServer.start()) {
            Map<String, String> settings = new HashMap<>(redis.properties());
            settings.putAll(Map.of("idem.redis.enabled", "true", "idem.redis.timeout", "5s"));
            settings.put("idem.finish.give-up-after", "1ms");
            try (Shop shop = Shop.start(database, settings, Couriers.class)) {
                Client buyer = shop.newBuyer();
                buyer.order(shop.newProduct(5), "first");
                Couriers couriers = shop.bean(Couriers.class);
                assertThatIllegalStateException().isThrownBy(() -> couriers.waitForTheFinisher("a"));
                calm = scrapeWhen(shop, "idem_records_in_doubt", "2.0");

                assertThatIllegalStateException().isThrownBy(() -> couriers.beGivenUp("b"));
                scrapeWhen(shop, "idem_finisher_given_up_total", "1.0");
                shop.sql("UPDATE idem_record SET created_at = created_at - INTERVAL '2 hours' WHERE idem_key = 'b'")
                        .update();
                assertThat(buyer.order(shop.newProduct(5), "first").status()).isEqualTo(422);
                shop.bean(Idempotency.class)
                        .run(
                                "loses its record",
                                "1",
                                null,
                                () -> shop.sql("DELETE FROM idem_record WHERE idem_key = '1'")
                                        .update());
                shop.sql("UPDATE idem_record SET state = 'running', result = NULL WHERE idem_key = 'first'")
                        .update();
                redis.command("CONFIG", "SET", "maxmemory", "1");
                shop.sql("ALTER TABLE idem_record RENAME TO away").update();
                assertThat(buyer.order("mug", "second").status()).isEqualTo(503);
                shop.sql("ALTER TABLE away RENAME TO idem_record").update();
                redis.stop();
                buyer.order("mug", "third");
                troubled = scrapeWhen(shop, "idem_records_without_finisher", "3.0");
            }
        }
    }

    @Test
    void everyAlertIsSilentBeforeItsFirstEventAndFiresAfterIt() throws Exception {
        List<String> alerts = Pattern.compile("alert: (\\w+)")
                .matcher(Files.readString(MONITORING.resolve("alerts.yml")))
                .results()
                .map(alert -> alert.group(1))
                .toList();
        // Twenty calm minutes, in which a call and its step wait for the finisher.
        // Then the trouble, after which no counter moves again.
        List<Map<String, String>> series = troubled.entrySet().stream()
                .map(each -> Map.of(
                        "series",
                        each.getKey(),
                        "values",
                        calm.getOrDefault(each.getKey(), "_") + "x20 " + each.getValue() + "x10"))
                .toList();
        List<Map<String, Object>> checks = new ArrayList<>(List.of(expect("19m", "count(ALERTS) or vector(0)", 0)));
        alerts.forEach(alert -> checks.add(
                expect("28m", "max(max_over_time(ALERTS{alertstate='firing',alertname='" + alert + "'}[10m]))", 1)));

        assertThat(alerts).hasSize(8);
        promtool(series, checks);
    }

    @Test
    void everyPanelOfTheDashboardHasData() throws Exception {
        List<Map<String, String>> series = troubled.entrySet().stream()
                .map(each -> Map.of("series", each.getKey(), "values", "0+1x10"))
                .toList();
        List<Map<String, Object>> checks =
                JSON.readTree(MONITORING.resolve("dashboard.json").toFile()).findValuesAsText("expr").stream()
                        .map(query -> query.replace("$job", ".*").replace("$__rate_interval", "5m"))
                        .map(query -> expect("10m", "sgn(count(" + query + "))", 1))
                        .toList();

        assertThat(checks).hasSizeGreaterThan(5);
        promtool(series, checks);
    }

    private static Map<String, Object> expect(String time, String query, int value) {
        return Map.of("eval_time", time, "expr", query, "exp_samples", List.of(Map.of("labels", "{}", "value", value)));
    }

    private static void promtool(List<Map<String, String>> series, List<Map<String, Object>> checks) throws Exception {
        Path file = folder.resolve("test.json");
        JSON.writeValue(
                file.toFile(),
                Map.of(
                        "rule_files", List.of(MONITORING.resolve("alerts.yml").toString()),
                        "tests",
                                List.of(Map.of("interval", "1m", "input_series", series, "promql_expr_test", checks))));
        Process promtool = new ProcessBuilder("promtool", "test", "rules", file.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(promtool.getInputStream().readAllBytes(), UTF_8);
        assertThat(promtool.waitFor()).as(output).isZero();
    }

    private static Map<String, String> scrapeWhen(Shop shop, String name, String value) {
        return Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .until(() -> scrape(shop), series -> value.equals(series.get(name)));
    }

    private static Map<String, String> scrape(Shop shop) {
        return shop.as("staff")
                .get("/actuator/prometheus")
                .body()
                .lines()
                .filter(line -> line.startsWith("idem_"))
                .collect(Collectors.toMap(
                        line -> line.substring(0, line.lastIndexOf(' ')),
                        line -> line.substring(line.lastIndexOf(' ') + 1)));
    }
}

package io.idem.benchmark;

import io.idem.benchmark.app.Checkout;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.springframework.dao.CannotAcquireLockException;

/** How fast the finishers of two nodes clear the calls that an outage has left open, with no limit on their rate. */
record Finishing(Lab lab, Report report) {

    private static final int CALLS = 10_000;
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    void run() throws InterruptedException {
        report.table("Two finishers clear 10,000 open calls", "Set-up", "Seconds", "Calls a second");
        measure("PostgreSQL", false);
        measure("Redis alone", true);
    }

    private void measure(String name, boolean redisAlone) throws InterruptedException {
        Map<String, Object> properties =
                new HashMap<>(lab.postgres().newDatabase().properties());
        properties.putAll(lab.redis().properties());
        properties.putAll(Map.of(
                "spring.main.web-application-type",
                "none",
                "logging.level.io.idem",
                "warn",
                "idem.redis.enabled",
                redisAlone,
                "idem.jdbc.enabled",
                !redisAlone,
                "idem.jdbc.initialize-schema",
                "always",
                "idem.finish.max-per-second",
                1_000_000));
        App failing = start(
                properties,
                Map.of(
                        "bookings-fail",
                        true,
                        "idem.finish.enabled",
                        false,
                        "spring.sql.init.mode",
                        "always",
                        "spring.sql.init.platform",
                        "postgresql"));
        IntStream.range(0, CALLS).parallel().forEach(number -> leaveOpen(failing, "order-" + number));

        Instant start = Instant.now();
        List<App> nodes = List.of(start(properties, Map.of()), start(properties, Map.of()));
        while (failing.number("SELECT count(*) FROM orders") < CALLS
                && Instant.now().isBefore(start.plus(PATIENCE))) {
            Thread.sleep(200);
        }
        double seconds = Duration.between(start, Instant.now()).toMillis() / 1000.0;
        nodes.forEach(node -> node.context().close());
        failing.checkOrders(0, CALLS, CALLS);
        failing.context().close();
        report.row(name, seconds, CALLS / seconds);
    }

    private static App start(Map<String, Object> shared, Map<String, Object> own) {
        Map<String, Object> properties = new HashMap<>(shared);
        properties.putAll(own);
        return App.start(properties, Checkout.class);
    }

    private static void leaveOpen(App app, String key) {
        try {
            app.bean(Checkout.class).pay(key);
        } catch (CannotAcquireLockException planned) {
            return;
        }
        throw new IllegalStateException("The booking of " + key + " has not failed");
    }
}

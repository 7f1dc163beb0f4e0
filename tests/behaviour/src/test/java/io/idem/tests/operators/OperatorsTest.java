package io.idem.tests.operators;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyEvent;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.testservers.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.slf4j.MDC;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** Metrics, events, logs and the actuator endpoint. */
class OperatorsTest {

    private static final Node node = Node.on(Setup.BOTH)
            .with("management.endpoints.web.exposure.include", "idempotency")
            .with("management.endpoint.idempotency.access", "unrestricted")
            .with("idem.jdbc.purge-interval", "200ms")
            .with("idem.caller.header", "X-Api-Key")
            .with("logging.level.io.idem", "trace")
            .start(Payments.class, Events.class);

    private final MeterRegistry meters = node.bean(MeterRegistry.class);
    private final String key = Keys.fresh();

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void eachCallIsCountedByOperationAndOutcome() {
        Request request = node.post("/counted").key(key);
        try (Pause pause = Pause.at("counted")) {
            CompletableFuture<Reply> first = request.sendAsync();
            pause.awaitReached();
            request.send().is("409 in-flight");
            pause.release();
            first.join().is("200");
        }
        request.send().is("200 replay");
        request.send().is("200 replay");
        request.json("2").send().is("422 key-reused");
        node.post("/counted").send().is("400 key-missing");

        assertThat(meters.get("idem.calls").tag("operation", "POST /counted").timers())
                .map(timer -> "%s %s %d"
                        .formatted(
                                timer.getId().getTag("outcome"), timer.getId().getTag("code"), timer.count()))
                .containsExactlyInAnyOrder(
                        "ran none 1",
                        "replayed none 2",
                        "in-flight in-flight 1",
                        "reused key-reused 1",
                        "refused key-missing 1");
        for (String store : List.of("table", "redis")) {
            Timer claims = meters.get("idem.store")
                    .tags("store", store, "step", "claim")
                    .timer();
            assertThat(claims.count()).isPositive();
        }
        assertThat(meters.getMeters())
                .noneMatch(meter -> meter.getId().toString().contains(key));
    }

    @Test
    void purgedRowsAndLostLeasesAreCounted() {
        node.post("/brief").key(key).send().is("200");
        await().atMost(Duration.ofSeconds(30))
                .until(() -> meters.get("idem.rows.purged").functionCounter().count() >= 1);

        try (Pause pause = Pause.at(key)) {
            CompletableFuture<Reply> call = charge(key).sendAsync();
            pause.awaitReached();
            node.bean(JdbcTemplate.class).update("DELETE FROM idem_record WHERE idem_key = ?", key);
            pause.release();
            call.join().is("200");
        }
        assertThat(meters.get("idem.leases.lost").functionCounter().count()).isPositive();
    }

    @Test
    void aRecordInDoubtIsReportedListedAndFreed() {
        charge("time out").send().is("500");
        charge("time out").send().is("409 outcome-unknown");

        String id = search(node, "operation=charge&key=" + key).member("records[0].id");
        assertThat(search(node, "").text()).contains(id);
        await().until(() -> meters.get("idem.records.in.doubt").gauge().value() >= 1);
        assertThat(meters.get("idem.calls").tag("outcome", "in-doubt").timer().count())
                .isPositive();
        assertThat(node.bean(Events.class).seen)
                .containsSubsequence(
                        new IdempotencyEvent.InDoubt("charge", id),
                        new IdempotencyEvent.Refused("charge", id, "outcome-unknown"));

        change(node, id, "free", endedAt(id)).is("200");
        assertThat(search(node, "").text()).doesNotContain(id);
        charge("works now").send().is("200");
    }

    @Test
    void aSettledRecordNeverRunsAndIsFreedOnlyByWhoeverKnowsThatItIsDone() {
        charge("time out").send().is("500");
        String id = search(node, "operation=charge&key=" + key).member("records[0].id");

        String whileInDoubt = endedAt(id);
        change(node, id, "settle", whileInDoubt).is("200");
        charge("time out").send().is("409 result-not-kept");
        change(node, id, "free", whileInDoubt).is("400");
        change(node, id, "free", endedAt(id)).is("200");
        charge("works now").send().is("200");
    }

    @Test
    void theEndpointShowsTheFirstRunAndNoBody() {
        Reply first = charge("card 4111").header("X-Trace", "4bf92f3577b34da6").send();
        charge("card 4111").header("X-Trace", "another").send().replays(first);

        Reply found = search(node, "operation=charge&key=" + key);
        assertThat(found.member("records[0].state")).isEqualTo("DONE");
        assertThat(found.member("records[0].traceId")).isEqualTo("4bf92f3577b34da6");
        assertThat(found.text()).doesNotContain("4111", first.text());
        String id = found.member("records[0].id");
        assertThat(get(node, "/actuator/idempotency/" + id).is("200").member("key"))
                .isEqualTo(key);
        assertThat(node.bean(Events.class).seen).contains(new IdempotencyEvent.Replayed("charge", id));

        get(node, "/actuator/idempotency/" + "0".repeat(64)).is("404");
        get(node, "/actuator/idempotency/nonsense").is("400");
        get(node, "/actuator/idempotency?key=1").is("400");
    }

    @Test
    void aBusinessKeyIsFoundByTheCallerThatItsRecordShows() {
        node.post("/by-text").header("X-Api-Key", "one").body("text/plain", key).send();
        String query = "operation=POST+/by-text&key=" + key;
        String caller = search(node, query).member("records[0].caller").replace("#", "%23");

        assertThat(search(node, query + "&caller=" + caller).member("records.length()"))
                .isEqualTo("1");
        assertThat(search(node, query + "&caller=other").member("records.length()"))
                .isEqualTo("0");
    }

    @Test
    void aKeyIsFoundWithoutKnowingItsCallerAndThenByThatCaller() {
        charge("a").header("X-Api-Key", "one").send().is("200");
        charge("a").header("X-Api-Key", "two").send().is("200");

        Reply both = search(node, "operation=charge&key=" + key);
        assertThat(both.member("records.length()")).isEqualTo("2");
        String caller = both.member("records[1].caller").replace("#", "%23");
        assertThat(search(node, "operation=charge&key=" + key + "&caller=" + caller)
                        .member("records[*].id"))
                .isEqualTo("[\"" + both.member("records[1].id") + "\"]");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void noTokenCredentialBodyOrKeyIsLoggedAtAnyLevel(CapturedOutput log) {
        String token = node.post("/idem/tokens/checkout")
                .header("X-Api-Key", "sk_live")
                .send()
                .member("token");
        Request checkout = node.post("/checkout").key(token).header("X-Api-Key", "sk_live");
        Request forged = node.post("/by-text").body("text/plain", "x\nERROR forged line");
        for (int i = 0; i < 2; i++) {
            checkout.body("text/plain", "time out 4111").send();
            forged.send();
        }

        assertThat(log).contains("is in doubt").doesNotContain(token, "sk_live", "4111", "forged line");
    }

    @Test
    void theEndpointIsNotExposedByDefaultAndReadOnlyUntilGranted() {
        try (Node hidden = Node.on(Setup.MEMORY).start();
                Node readOnly = Node.on(Setup.MEMORY)
                        .with("management.endpoints.web.exposure.include", "*")
                        .start()) {
            get(hidden, "/actuator/idempotency").is("404");
            search(readOnly, "");
            change(readOnly, "0".repeat(64), "free", "").is("405");
        }
    }

    @Test
    void redisBeingDownBeforeATableShowsInAMeterAndOnlyInSpringBootsOwnHealthIndicator() {
        try (RedisServer redis = RedisServer.start()) {
            Node.Builder application = Node.on(Setup.BOTH).with(redis.properties());
            redis.stop();
            try (Node boots = application.start();
                    Node off = application
                            .with("management.health.redis.enabled", "false")
                            .start(Payments.class)) {
                get(boots, "/actuator/health").is("503");
                get(off, "/actuator/health").is("200");
                off.post("/brief").key(key).send().is("200");
                assertThat(off.bean(MeterRegistry.class)
                                .get("idem.redis.in.use")
                                .gauge()
                                .value())
                        .isZero();
            }
        }
        assertThat(meters.get("idem.redis.in.use").gauge().value()).isOne();
    }

    private Request charge(String body) {
        return node.post("/charge").key(key).body("text/plain", body);
    }

    private static Reply search(Node node, String query) {
        return get(node, "/actuator/idempotency?" + query).is("200");
    }

    private static Reply get(Node node, String path) {
        return node.post(path).method("GET").send();
    }

    private static String endedAt(String id) {
        return get(node, "/actuator/idempotency/" + id).member("endedAt");
    }

    private static Reply change(Node node, String id, String action, String endedAt) {
        String json = "{\"action\":\"%s\",\"endedAt\":\"%s\"}".formatted(action, endedAt);
        return node.post("/actuator/idempotency/" + id).json(json).send();
    }

    static class Events {
        final List<IdempotencyEvent> seen = new CopyOnWriteArrayList<>();

        @EventListener
        void on(IdempotencyEvent event) {
            seen.add(event);
            if (event instanceof IdempotencyEvent.Replayed) {
                throw new IllegalStateException("A listener's failure changes no answer");
            }
        }
    }

    @RestController
    static class Payments {

        /** As tracing does. */
        @ModelAttribute
        void trace(@RequestHeader(name = "X-Trace", defaultValue = "") String trace) {
            MDC.put("traceId", trace);
        }

        @PostMapping("/counted")
        @Idempotent
        @Transactional
        void counted() {
            Pause.point("counted");
        }

        @PostMapping("/brief")
        @Idempotent(retention = "1ms")
        void brief() {}

        @PostMapping("/charge")
        @Idempotent(name = "charge")
        String charge(@RequestBody String body) throws SocketTimeoutException {
            Pause.point(body);
            if (body.startsWith("time out")) {
                throw new SocketTimeoutException("Read timed out");
            }
            return Keys.fresh();
        }

        @PostMapping("/checkout")
        @Idempotent(name = "checkout", source = KeySource.TOKEN)
        String checkout(@RequestBody String body) throws SocketTimeoutException {
            return charge(body);
        }

        @PostMapping("/by-text")
        @Idempotent(key = "#text")
        String byText(@RequestBody String text) throws SocketTimeoutException {
            return charge("time out");
        }
    }
}

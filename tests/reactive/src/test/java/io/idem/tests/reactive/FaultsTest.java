package io.idem.tests.reactive;

import static io.idem.tests.reactive.App.settled;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.tests.support.Heavy;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import io.idem.testservers.ChildJvm;
import io.idem.testservers.ChildNodes;
import io.idem.testservers.RedisServer;
import io.idem.testservers.TcpProxy;
import io.idem.testservers.Trigger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Nodes, databases and Redis servers that die or freeze, under either driver. */
@Heavy
class FaultsTest {

    private static final String UNKNOWN = "409 outcome-unknown";

    @ParameterizedTest
    @CsvSource({"BLOCKING, POSTGRES", "WEBFLUX, BOTH", "WEBFLUX, MARIADB", "WEBFLUX, REDIS"})
    void aKilledNodeLeavesEachCallRunnableStoredOrInDoubt(Driver driver, Setup setup) {
        try (Site site = new Site(setup).with("idem.lease", "2s");
                Child victim = Child.start(site, driver)) {
            App app = site.start(Driver.WEBFLUX);
            Script answered = Script.of("write");
            Reply answer =
                    answered.sentTo(victim.port(), "/transactional").send().is("201");
            Script beforeCommit = Script.of("write !hang");
            Script afterCommit = Script.of("write !hang-after-commit");
            Script afterCharge = Script.of("charge !hang write");
            Script afterStep = Script.of("step !hang write");
            Script leased = Script.of("write !hang");
            Script recoveredBefore = Script.of("write !hang");
            Script recoveredAfter = Script.of("write !hang-after-commit");
            Script locked = Script.of("write !hang");
            var unused = victim.sendUntilHanging(Map.of(
                    beforeCommit,
                    "/transactional",
                    afterCommit,
                    "/transactional",
                    afterCharge,
                    "/transactional",
                    afterStep,
                    "/transactional",
                    leased,
                    "/leased",
                    recoveredBefore,
                    "/recover",
                    recoveredAfter,
                    "/recover",
                    locked,
                    "/locked"));

            victim.jvm().kill();

            boolean table = site.hasTable();
            app.post("/transactional", answered).send().replays(answer);
            settled(app.post("/transactional", beforeCommit)).is(table ? "201" : UNKNOWN);
            settled(app.post("/transactional", afterCommit)).is(table ? "201 replay" : UNKNOWN);
            settled(app.post("/transactional", afterCharge)).is(UNKNOWN);
            settled(app.post("/transactional", afterStep)).is(table ? "201" : UNKNOWN);
            settled(app.post("/leased", leased)).is(UNKNOWN);
            settled(app.post("/recover", recoveredBefore)).is("201");
            settled(app.post("/recover", recoveredAfter)).is("200");
            settled(app.post("/locked", Script.of("write"))).is("201");
            assertThat(Stream.of(afterCommit, leased, recoveredBefore, recoveredAfter))
                    .allMatch(script -> site.rows(script.order()) == 1);
            assertThat(Stream.of(afterCharge, afterStep)).allMatch(script -> site.gateway.charges(script.order()) == 1);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "REDIS"})
    void aNodeThatWakesAfterATakeOverRollsBack(Setup setup) {
        try (Site site = new Site(setup).with("idem.lease", "2s");
                Child sleeper = Child.start(site, Driver.WEBFLUX)) {
            App app = site.start(Driver.WEBFLUX);
            Script recovered = Script.of("write !hang");
            Script holder = Script.of("write !hang");
            var replies = sleeper.sendUntilHanging(Map.of(recovered, "/recover", holder, "/locked"));

            sleeper.jvm().freeze();
            settled(app.post("/recover", recovered)).is("201");
            settled(app.post("/locked", Script.of("write"))).is("201");
            sleeper.jvm().thaw();

            replies.get(recovered).join().is("409 in-flight");
            replies.get(holder).join().is("409 resource-busy");
            assertThat(site.rows(recovered.order())).isOne();
            assertThat(site.rows(holder.order())).isZero();
        }
    }

    @ParameterizedTest
    @CsvSource({"BLOCKING, BOTH", "WEBFLUX, BOTH", "WEBFLUX, REDIS"})
    void withoutRedisTheTableDecidesOrCallsAreRefused(Driver driver, Setup setup) {
        try (RedisServer redis = RedisServer.start();
                Site site = new Site(setup).with("idem.redis.timeout", "500ms")) {
            site.settings.putAll(redis.properties());
            App app = site.start(driver);
            for (List<Runnable> outage : List.of(
                    List.<Runnable>of(redis::freeze, redis::thaw), List.<Runnable>of(redis::stop, redis::restart))) {
                Script script = Script.of("write");
                outage.get(0).run();

                List<Reply> replies = Threads.together(
                        50, i -> app.post("/transactional", script).send());
                assertThat(replies)
                        .map(Reply::summary)
                        .isSubsetOf(
                                site.hasTable()
                                        ? List.of("201", "201 replay", "409 in-flight")
                                        : List.of("503 store-unavailable"));
                assertThat(site.rows(script.order())).isEqualTo(site.hasTable() ? 1 : 0);

                outage.get(1).run();
                assertThat(settled(app.post("/transactional", script)).status()).isEqualTo(201);
                assertThat(site.rows(script.order())).isOne();
            }
        }
    }

    @Test
    void aDatabaseThatGoesAwayLosesNoResultAndRunsNothingTwice() {
        try (Site site = new Site(Setup.POSTGRES).with("idem.lease", "2s");
                TcpProxy network = TcpProxy.to(site.database.host(), site.database.port())) {
            site.reach(site.database.via(network));
            App app = site.start(Driver.WEBFLUX);

            Script committed = Script.of("write");
            Trigger lost = network.dropReplyTo("COMMIT");
            app.post("/transactional", committed).send().is("500");
            assertThat(lost.fired()).isTrue();
            settled(app.post("/transactional", committed)).is("201 replay");
            assertThat(site.rows(committed.order())).isOne();

            Script leased = Script.of("commit-write");
            lost = network.dropReplyTo("COMMIT");
            app.post("/leased", leased).send().is("500");
            assertThat(lost.fired()).isTrue();
            settled(app.post("/leased", leased)).is(UNKNOWN);

            Script running = Script.of("charge pause");
            var first = app.post("/leased", running).sendAsync();
            running.gate().awaitReached();
            network.refuse();
            network.cut();
            running.gate().open();
            first.join().is("201");
            app.post("/transactional", Script.of("write")).send().is("503 store-unavailable");
            network.accept();
            Awaitility.await()
                    .untilAsserted(() -> app.post("/leased", running).send().replays(first.join()));
        }
    }

    @Test
    void aCallThatRunsForSeveralLeasesWithThePoolTakenIsNotRunAgain() {
        try (Site site = new Site(Setup.POSTGRES).with("idem.lease", "1s").with("spring.r2dbc.pool.max-size", "1")) {
            App app = site.start(Driver.WEBFLUX);
            App other = site.start(Driver.WEBFLUX);
            Script script = Script.of("write hang");
            var first = app.post("/recover", script).sendAsync();
            Awaitility.await()
                    .until(() -> site.jdbc.queryForObject("SELECT count(*) FROM idem_record", Integer.class) == 1);

            settled(other.post("/recover", script)).replays(first.join().is("201"));

            assertThat(site.rows(script.order())).isOne();
        }
    }

    @Test
    void aShutdownWaitsForACallWhoseSubscriberHasLeft() {
        try (Site site = new Site(Setup.POSTGRES)) {
            App app = site.startBare(Driver.WEBFLUX, Services.class);
            Script script = Script.of("pause charge write");
            var subscription = app.bean(Services.class).pay(script).subscribe();
            script.gate().awaitReached();
            subscription.dispose();

            var opened = script.gate().opened().completeOnTimeout(null, 1, TimeUnit.SECONDS);
            app.close();

            assertThat(opened).isDone();
            assertThat(site.rows(script.order())).isOne();
        }
    }

    @Test
    void largeBodiesAndResultsAtOnceFitIntoASmallHeap() {
        try (Site site = new Site(Setup.POSTGRES);
                Child node = Child.start(site, Driver.WEBFLUX)) {
            byte[] json = ("[" + "\"a line of an order\",".repeat(470_000) + "0]").getBytes(UTF_8);

            List<Integer> bodies = Threads.together(
                    50,
                    i -> Request.post(node.port(), "/any")
                            .key(Keys.fresh())
                            .body("application/json", json)
                            .send()
                            .status());
            List<Integer> results = Threads.together(
                    200,
                    i -> Request.post(node.port(), "/megabyte")
                            .key(Keys.fresh())
                            .send()
                            .bytes()
                            .length);

            assertThat(bodies).containsOnly(200);
            assertThat(results).containsOnly(1_000_000);
            assertThat(node.jvm().output()).doesNotContain("OutOfMemoryError", "will be retried");
        }
    }

    /** A node in a JVM of its own. */
    private record Child(ChildJvm jvm, int port) implements AutoCloseable {

        static Child start(Site site, Driver driver) {
            List<String> arguments = new ArrayList<>(List.of(driver.name()));
            arguments.addAll(ChildNodes.argumentsFor(site.settingsOf(driver)));
            ChildJvm jvm =
                    ChildJvm.start(App.class, List.of("-Xmx256m", "-XX:+UseSerialGC", "-Dchild=true"), arguments);
            return new Child(jvm, ChildNodes.awaitPort(jvm));
        }

        Map<Script, CompletableFuture<Reply>> sendUntilHanging(Map<Script, String> paths) {
            // The first calls load classes, which would use up the time for which the others hang.
            paths.values().stream()
                    .distinct()
                    .forEach(path ->
                            Script.of("step write").sentTo(port, path).send().is("201"));
            Map<Script, CompletableFuture<Reply>> replies = new HashMap<>();
            paths.forEach((script, path) ->
                    replies.put(script, script.sentTo(port, path).sendAsync()));
            paths.keySet().forEach(script -> jvm.awaitLine("Hanging at " + script.order()));
            return replies;
        }

        @Override
        public void close() {
            jvm.close();
        }
    }
}

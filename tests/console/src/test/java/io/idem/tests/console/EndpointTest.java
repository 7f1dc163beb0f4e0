package io.idem.tests.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyEvent;
import io.idem.IdempotencyRecords;
import io.idem.tests.console.Payments.Trouble;
import io.idem.tests.support.Keys;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Setup;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What an operator reads and changes through the JSON endpoint. */
class EndpointTest {

    @Nested
    class UnderMvcOnPostgres extends Cases {
        UnderMvcOnPostgres() {
            super(Stack.MVC, Setup.POSTGRES, "transactional");
        }
    }

    @Nested
    class UnderWebFluxOnMariadb extends Cases {
        UnderWebFluxOnMariadb() {
            super(Stack.WEBFLUX, Setup.MARIADB, "transactional");
        }
    }

    @Nested
    @OnOneBootLine
    class OnRedisAlone extends Cases {
        OnRedisAlone() {
            super(Stack.MVC, Setup.REDIS, "leased");
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    @ExtendWith(OutputCaptureExtension.class)
    abstract static class Cases {

        private final Site site;
        private final String promise;
        private String order;

        Cases(Stack stack, Setup setup, String promise) {
            this.site = Site.withSignIn(stack, setup, "idem.encryption.keys=" + "A".repeat(22) + "==");
            this.promise = promise;
        }

        @BeforeEach
        void newOrder() {
            order = Keys.fresh();
        }

        @AfterAll
        void stop() {
            site.close();
        }

        @Test
        void theKeyThatTheProviderGotIsInTheListTheCallTheStepAndTheLog(CapturedOutput log) {
            String id = site.fail(order, Trouble.NO_ANSWER);
            String key = site.providerKeys(order).get(0);

            Reply listed = site.search(order.substring(3, 20).toUpperCase(Locale.ROOT));
            assertThat(listed.member("records[*].id")).isEqualTo("[\"" + id + "\"]");
            assertThat(listed.member("records[0].steps[0].providerKey")).isEqualTo(key);
            Reply step = site.get("/" + listed.member("records[0].steps[0].id"));
            assertThat(step.member("providerKey")).isEqualTo(key);
            assertThat(step.member("callId")).isEqualTo(id);
            assertThat(log).contains("The step was given the key " + key, "{charge=" + key + "}");
            assertThat(site.get("?search=" + order).member("records[*].operation"))
                    .contains("pay-order#charge");
            assertThat(site.search(id.toUpperCase(Locale.ROOT)).member("records[0].key"))
                    .isEqualTo(order);
        }

        @Test
        void theHistoryHasEachTryAndChangeAndOutlastsTheCall() {
            String id = site.fail(order, Trouble.DEADLOCK);
            site.fail(order, Trouble.DEADLOCK);
            Reply open = site.get("/" + id);
            assertThat(open.member("history[*].failure"))
                    .isEqualTo(
                            "[\"org.springframework.dao.CannotAcquireLockException\",\"org.springframework.dao.CannotAcquireLockException\"]");
            assertThat(open.member("next.code")).isEqualTo("FINISHER_RETRIES");
            assertThat(Instant.parse(open.member("next.at")))
                    .isCloseTo(
                            Instant.parse(open.member("endedAt")).plus(Duration.ofHours(1)),
                            within(1, ChronoUnit.SECONDS));

            site.change(id, "hold", "reason", "Looking at ticket 7").is("200");
            assertThat(site.change(id, "finish").is("400").member("code")).isEqualTo("not-possible");
            site.change(id, "resume").is("200");
            site.change(id, "finish").is("200");
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> site.ledger().events.contains(new IdempotencyEvent.Finished("pay-order", id)));

            Reply done = site.get("/" + id);
            assertThat(done.member("state")).isEqualTo("DONE");
            assertThat(done.member("history[*].kind"))
                    .isEqualTo("[\"CLIENTS_TRY\",\"CLIENTS_TRY\",\"HOLD\",\"RESUME\",\"FINISH\",\"FINISHERS_TRY\"]");
            assertThat(done.member("history[2].operator") + ": " + done.member("history[2].reason"))
                    .isEqualTo("ann: Looking at ticket 7");
            assertThat(site.providerKeys(order)).containsExactly(done.member("steps[0].providerKey"));
        }

        @Test
        void theFinisherIsNotHandedACallWhoseClientWasToldNo() {
            String id = site.fail(order, Trouble.REFUSED);

            Reply call = site.get("/" + id);
            assertThat(call.member("next.code")).isEqualTo("TOLD_NO");
            assertThat(call.member("actions")).doesNotContain("finish");
            site.change(id, "finish").is("400");
            assertThat(site.get("?waitsFor=finisher&search=" + order).member("records"))
                    .isEqualTo("[]");
            assertThat(site.get("?waitsFor=operator&search=" + order).member("records[0].id"))
                    .isEqualTo(id);
        }

        @Test
        void aCallThatAStepBlocksWaitsForAnOperatorUntilTheStepIsFreedAndKeepsTheStepsOldKey() {
            String id = site.fail(order, Trouble.NO_ANSWER);
            String key = site.providerKeys(order).get(0);
            String only = "?withSteps=false&search=" + order;
            assertThat(site.get("/" + id).member("next.code")).isEqualTo("BLOCKED_BY_STEP");
            for (String query : List.of(
                    only + "&waitsFor=operator", only + "&state=in-doubt", "?withSteps=false&providerKey=" + key)) {
                assertThat(site.get(query).member("records[*].id")).isEqualTo("[\"" + id + "\"]");
            }
            assertThat(site.get(only + "&waitsFor=finisher").member("records")).isEqualTo("[]");

            site.change(site.get("/" + id).member("steps[0].id"), "free").is("200");

            assertThat(site.get(only + "&waitsFor=finisher").member("records[0].next.code"))
                    .isEqualTo("FINISHER_RETRIES");
            assertThat(site.get("/" + id).member("freedSteps[0].providerKey")).isEqualTo(key);
            site.pay(order);
            assertThat(site.get("/" + id).member("history[-1].oldProviderKey")).isEqualTo(key);
        }

        @Test
        void eachChangeIsLoggedAndPublishedWithItsOperatorAndReason(CapturedOutput log) {
            String id = site.fail(order, Trouble.DEADLOCK);

            site.change(id, "FREE", "reason", "Refunded\nERROR forged").is("200");

            assertThat(log)
                    .contains("Record " + id + " of 'pay-order' was freed by 'ann'. The reason: Refunded?ERROR forged");
            assertThat(site.ledger().events)
                    .contains(new IdempotencyEvent.Changed("pay-order", id, "free", "ann", "Refunded?ERROR forged"));
            site.fail(order, Trouble.DEADLOCK);
            assertThat(site.providerKeys(order))
                    .doesNotHaveDuplicates()
                    .endsWith(site.get("/" + id).member("steps[0].providerKey"));

            IdempotencyRecords records = site.bean(IdempotencyRecords.class);
            assertThat(records.by("nightly job", "stale")
                            .hold(records.findById(id).orElseThrow()))
                    .isTrue();
            assertThat(site.ledger().events)
                    .contains(new IdempotencyEvent.Changed("pay-order", id, "hold", "nightly job", "stale"));
        }

        @Test
        void aStepIsSettledOnlyWithAllFieldsOfItsType() {
            String step = site.get("/" + site.fail(order, Trouble.NO_ANSWER)).member("steps[0].id");

            for (String result : List.of(
                    "{}",
                    "null",
                    "",
                    "ch_9",
                    "\"ch_9\"",
                    "{\"cents\":5}",
                    "{\"id\":\"ch_9\",\"cents\":null}",
                    "{\"id\":\"ch_9\",\"cents\":\"a\"}")) {
                assertThat(site.change(step, "settle", "result", result)
                                .is("400")
                                .member("code"))
                        .isEqualTo("result-incomplete");
            }
            assertThat(site.change(step, "settle", "result", "{\"cents\":5}").member("detail"))
                    .contains("for id", "Charge(String id, long cents)");
            site.change(step, "settle", "result", "{\"cents\":5,\"id\":\"ch_8\"}")
                    .is("200");
            // A done step has no note, and its type is found all the same.
            site.change(step, "settle", "result", "{\"cents\":5}").is("400");
            IdempotencyRecords records = site.bean(IdempotencyRecords.class);
            assertThatThrownBy(() -> records.settle(records.findById(step).orElseThrow(), Map.of("id", "ch_7")))
                    .hasMessageContaining("for cents");
            site.change(step, "settle", "result", "{\"cents\":5,\"id\":\"ch_9\"}")
                    .is("200");

            assertThat(site.pay(order)).isEqualTo("ch_9");
            assertThat(site.providerKeys(order)).hasSize(1);
        }

        @Test
        void aCallIsSettledOnlyWithAValueOfItsMethodsType() {
            String id = site.fail(order, Trouble.DEADLOCK);

            site.change(id, "settle", "result", "{\"id\":\"ch_2\"}").is("400");
            site.change(id, "settle", "result", "\"ch_2\"").is("200");

            assertThat(site.pay(order)).isEqualTo("ch_2");
        }

        @Test
        void aChangeIsRefusedWithTheNewStateOnceTheCallOrOneOfItsStepsHasMovedOn() {
            String id = site.fail(order, Trouble.NO_ANSWER);
            Reply seen = site.get("/" + id);
            site.change(seen.member("steps[0].id"), "settle", "result", "{\"id\":\"ch_1\",\"cents\":1}")
                    .is("200");

            Reply refused = site.changeAt(seen.member("version"), id, "free").is("400");
            assertThat(refused.member("code")).isEqualTo("moved-on");
            assertThat(refused.member("record.steps[0].state")).isEqualTo("DONE");

            String version = refused.member("record.version");
            site.pay(order);
            assertThat(site.changeAt(version, id, "free").is("400").member("record.state"))
                    .isEqualTo("DONE");
        }

        @Test
        void storedDataIsShownOnlyOnRequestAndThatIsLogged(CapturedOutput log) {
            String id = site.fail(order, Trouble.DEADLOCK);
            String other = site.fail(Keys.fresh(), Trouble.NO_ANSWER);
            assertThat(site.get("").text()
                            + site.get("/" + id).text()
                            + site.get("/" + other).text())
                    .doesNotContain(Site.CARD, "card 4111", "ch_1");
            assertThat(log).doesNotContain("of record " + id + " were shown");

            Reply stored = site.get("/" + id + "/stored");

            assertThat(stored.member("arguments[1]")).isEqualTo("\"" + Site.CARD + "\"");
            assertThat(stored.member("steps.charge")).isEqualTo("{\"id\":\"ch_1\",\"cents\":1250}");
            assertThat(log).contains("of record " + id + " were shown to 'ann'");
            site.pay(order);
            assertThat(site.get("/" + id + "/stored").text())
                    .contains("\"result\"")
                    .doesNotContain(Site.CARD);
        }

        @Test
        void anOperationIsShownWithItsKeyItsPromiseAndItsCounts() {
            long replayed = Long.parseLong(site.get("/operations").member("operations[0].counts.replayed"));
            site.pay(order);
            site.pay(order);

            Reply shown = site.get("/operations");

            assertThat(shown.member("operations[0].name")).isEqualTo("pay-order");
            assertThat(shown.member("operations[0].keySource")).isEqualTo("the business key #order");
            assertThat(shown.member("operations[0].promise")).isEqualTo(promise);
            assertThat(shown.member("operations[0].counts.replayed")).isEqualTo(String.valueOf(replayed + 1));
        }

        @Test
        void badInputIsRefusedWithItsCause() {
            String id = site.fail(order, Trouble.DEADLOCK);
            Map.of(
                            "?limit=x", "between 1 and 1000",
                            "?state=done", "in_doubt",
                            "?waitsFor=godot", "finisher",
                            "?after=yesterday", "'next'",
                            "?key=1", "needs its operation",
                            "/nonsense", "64 hexadecimal digits")
                    .forEach(
                            (path, cause) -> assertThat(site.get(path).is("400").member("detail"))
                                    .contains(cause));
            assertThat(site.change(id, "delete").is("400").member("detail")).contains("settle, free, hold");
            assertThat(site.change(id, "free", "result", "1").is("400").member("detail"))
                    .contains("Only the action settle");
            site.get("/" + "0".repeat(64)).is("404");
            site.get("/console-none.js").is("404");
            site.get("/ConsoleAutoConfiguration.class").is("400");
        }
    }
}

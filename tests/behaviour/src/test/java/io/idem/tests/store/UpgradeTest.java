package io.idem.tests.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyRecord;
import io.idem.tests.bank.Counter;
import io.idem.tests.bank.Jobs;
import io.idem.tests.bank.OnEveryServer;
import io.idem.tests.bank.Rig;
import io.idem.tests.faults.Remote;
import io.idem.tests.support.Heavy;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Nodes of earlier releases, built from the history, and a node of this version on the same stores. */
@Heavy
class UpgradeTest {

    private static final List<String> PATHS = List.of("/transactional", "/leased", "/recover", "/locked/account");

    @OnEveryServer
    void besideTheLastReleaseEachOpensWhatTheOtherHasWrittenAndNoCallRunsTwice(Setup setup) throws IOException {
        Map<String, String> stores = setup.fresh();
        stores.put("idem.lease", "2s");
        try (Remote old = Remote.startReleased("0.2.0", stores, Payments.class, Orders.Before.class);
                Rig rig = Rig.start(Node.on(stores), Payments.class, Orders.After.class)) {
            assertThat(old.ask("/version")).isEqualTo("0.2.0");
            for (String path : PATHS) {
                replayBothWays(old, rig, path);
                race(old, rig, path);
            }
            tokensAreGoodBothWays(old, rig);
            whatStandsHoldsTheOldNodeBack(old, rig);
            eachGoesOnAfterTheOthersSteps(old, rig);
            anOperatorsResumeKeepsTheOldNodesSteps(old, rig);
            theOldNodeRefusesWhatItWouldMisread(old, rig);
            theOldNodeGoesOnWithACallThatWaitsForTheFinisher(old, rig);
            theOldNodeRefusesACallThatIsHeldOrBeingUndone(old, rig);
            itsCrashedCallIsSettled(old, rig);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB", "REDIS"})
    void whatTheFirstReleaseHasWrittenOpens(Setup setup) throws IOException {
        Map<String, String> stores = setup.fresh();
        stores.put("idem.lease", "2s");
        try (Remote old = Remote.startReleased("0.1.0", stores, Jobs.class, Jobs.NamelessUser.class);
                Rig rig = Rig.start(Node.on(stores), Jobs.class, Jobs.NamelessUser.class)) {
            assertThat(old.ask("/version")).isEqualTo("0.1.0");
            PATHS.forEach(path -> replayBothWays(old, rig, path));
            tokensAreGoodBothWays(old, rig);
            recordsUnderAnAliasOrAPrintedNameAreFound(old, rig);
            itsCrashedCallIsSettled(old, rig);
        }
    }

    private static void tokensAreGoodBothWays(Remote old, Rig rig) {
        String token = Request.post(old.port(), "/idem/tokens/form").send().member("token");
        Reply first = rig.post("/token", token).send().is("201");
        Rig.settled(old.post("/token", token)).replays(first);
        old.post("/token", rig.token()).send().is("201");
    }

    private static void itsCrashedCallIsSettled(Remote old, Rig rig) {
        String key = Keys.fresh();
        var unused = old.sendUntil(Counter.committed(key), "/leased", key);
        old.jvm().kill();
        Rig.settled(rig.post("/leased", key)).is("409 outcome-unknown");
        assertThat(rig.records().settle(rig.records().find("leased", key, null).orElseThrow(), "by hand"))
                .isTrue();
        assertThat(rig.post("/leased", key).send().text()).isEqualTo("by hand");
    }

    private static void eachGoesOnAfterTheOthersSteps(Remote old, Rig rig) {
        String theirs = Keys.fresh();
        send(old.post("/payments", theirs), "fail").is("500");
        Reply booked = send(rig.post("/payments", theirs), "book").is("200");
        assertThat(booked.text()).endsWith("by 0.2.0");
        send(old.post("/payments", theirs), "book").replays(booked);

        String ours = Keys.fresh();
        send(rig.post("/payments", ours), "fail").is("500");
        assertThat(send(old.post("/payments", ours), "book").is("200").text()).doesNotEndWith("by 0.2.0");

        String keyed = Keys.fresh();
        send(rig.post("/keyed-payments", keyed), "fail").is("500");
        send(old.post("/keyed-payments", keyed).json("\"another card\""), "book")
                .is("422 key-reused");
        send(old.post("/keyed-payments", keyed), "book").is("200");

        assertThat(List.of(rig.rows(theirs), rig.rows(ours), rig.rows(keyed))).containsOnly(1);
        assertThat(rig.records().listInDoubt(100))
                .noneMatch(open -> open.operation().contains("payment"));
    }

    private static void anOperatorsResumeKeepsTheOldNodesSteps(Remote old, Rig rig) {
        String key = Keys.fresh();
        send(old.post("/payments", key), "fail").is("500");
        IdempotencyRecord open = rig.records().find("payment", key, null).orElseThrow();
        Supplier<Instant> stepsExpiry = () ->
                rig.records().findById(open.steps().get(0).id()).orElseThrow().expiresAt();

        assertThat(rig.records().resume(open)).isTrue();
        assertThat(stepsExpiry.get()).isAfter(open.expiresAt().plus(Duration.ofDays(1000)));

        send(rig.post("/payments", key), "book").is("200");
        assertThat(stepsExpiry.get()).isBefore(open.expiresAt().plus(Duration.ofDays(1)));
    }

    /** After a free it would send the key of a refunded charge. After a lost step, RERUN would let it book. */
    private static void theOldNodeRefusesWhatItWouldMisread(Remote old, Rig rig) {
        Map.of("/payments", "payment", "/keyed-payments", "keyed-payment").forEach((path, operation) -> {
            String key = Keys.fresh();
            send(rig.post(path, key), "fail").is("500");
            rig.records().free(rig.records().find(operation, key, null).orElseThrow());
            old.post(path, key).header("Plan", "book").send().is("503 store-unavailable");
            send(rig.post(path, key), "fail").is("500");
            old.post(path, key).header("Plan", "book").send().is("503 store-unavailable");
            Reply booked = send(rig.post(path, key), "book").is("200");
            send(old.post(path, key), "book").replays(booked);
        });

        String key = Keys.fresh();
        send(rig.post("/payments", key), "refund").is("500");
        send(rig.post("/payments", key), "book").is("409 outcome-unknown");
        old.post("/payments", key).header("Plan", "book").send().is("503 store-unavailable");
        assertThat(rig.rows(key)).isZero();
    }

    private static void theOldNodeGoesOnWithACallThatWaitsForTheFinisher(Remote old, Rig rig) {
        String key = Keys.fresh();
        send(rig.post("/shop/orders", key), "fail").is("500");

        Reply booked = send(old.post("/shop/orders", key), "book").is("200");

        assertThat(booked.text()).isEqualTo("charged by the new node");
        send(rig.post("/shop/orders", key), "book").replays(booked);
    }

    /** It would book with a charge that is being refunded. */
    private static void theOldNodeRefusesACallThatIsHeldOrBeingUndone(Remote old, Rig rig) {
        String held = Keys.fresh();
        send(rig.post("/shop/orders", held), "fail").is("500");
        assertThat(rig.records().hold(rig.records().find("order", held, null).orElseThrow()))
                .isTrue();
        String undoing = Keys.fresh();
        send(rig.post("/shop/orders", undoing), "undo").is("500");

        for (String key : List.of(held, undoing)) {
            old.post("/shop/orders", key).header("Plan", "book").send().is("503 store-unavailable");
        }
    }

    private static Reply send(Request request, String plan) {
        return Rig.settled(request.header("Plan", plan));
    }

    private static void replayBothWays(Remote old, Rig rig, String path) {
        String theirs = Keys.fresh();
        var running = old.sendUntil(theirs, path, theirs);
        rig.post(path, theirs).send().is("409 in-flight");
        old.release(theirs);
        rig.assertReplays(rig.post(path, theirs), theirs, running.join().is("201"));

        String ours = Keys.fresh();
        try (Pause pause = Pause.at(ours)) {
            var here = rig.post(path, ours).sendAsync();
            pause.awaitReached();
            old.post(path, ours).send().is("409 in-flight");
            pause.release();
            Reply first = here.join().is("201");
            // The old node takes any claim in Redis for a running call, until its copy has arrived.
            Rig.settled(old.post(path, ours)).replays(first);
            assertThat(rig.rows(ours)).isOne();
        }
    }

    private static void recordsUnderAnAliasOrAPrintedNameAreFound(Remote old, Rig rig) {
        for (List<String> paths :
                List.of(List.of("/v1/jobs/a", "/api/v1/a/jobs"), List.of("/v1/named/a", "/api/v1/named/a"))) {
            for (String path : paths) {
                String theirs = Keys.fresh();
                Reply first = old.post(path, theirs).send().is("200");
                paths.forEach(any -> rig.post(any, theirs).send().replays(first));

                String ours = Keys.fresh();
                Reply here = rig.post(path, ours).send().is("200");
                Rig.settled(old.post(path, ours)).replays(here);
            }
        }
        String both = Keys.fresh();
        Reply one = old.post("/v1/jobs/a", both).send().is("200");
        Reply other = old.post("/api/v1/a/jobs", both).send().is("200");
        rig.post("/v1/jobs/a", both).send().replays(one);
        rig.post("/api/v1/a/jobs", both).send().replays(other);

        String failed = Keys.fresh();
        rig.post("/v1/jobs/" + "x".repeat(400), failed).send().is("500");
        Reply afterFailure = old.post("/api/v1/a/jobs", failed).send().is("200");
        rig.post("/api/v1/a/jobs", failed).send().replays(afterFailure);

        for (String path : List.of("/v1/jobs/a", "/v1/jobs/short", "/notify?payment=1")) {
            String key = path.endsWith("short") ? "1" : Keys.fresh();
            Reply first =
                    old.post(path, key).header("Authorization", "a").send().is("200");
            rig.post(path, key).header("Authorization", "a").send().replays(first);
        }
    }

    private static void race(Remote old, Rig rig, String path) {
        for (int round = 0; round < 5; round++) {
            String key = Keys.fresh();
            List<String> answers = Threads.together(
                    6,
                    i -> Rig.settled(i % 2 == 0 ? old.post(path, key) : rig.post(path, key))
                            .text());
            assertThat(Set.copyOf(answers)).hasSize(1);
            assertThat(rig.rows(key)).isOne();
        }
    }

    private static void whatStandsHoldsTheOldNodeBack(Remote old, Rig rig) {
        String key = Keys.fresh();
        rig.planFirstRun(key, () -> {
            throw new IllegalStateException(rig.inOwnTransaction(rig.debiting(key)));
        });
        rig.post("/transactional", key).send().is("500");
        old.post("/transactional", key).send().is("409 outcome-unknown");
        assertThat(rig.rows(key)).isOne();
    }
}

package io.idem.tests.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotency;
import io.idem.tests.bank.Counter;
import io.idem.tests.bank.Jobs;
import io.idem.tests.bank.OnEveryServer;
import io.idem.tests.bank.Rig;
import io.idem.tests.faults.Remote;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A node of release 0.1.0 and one of this version, on the same stores. */
class UpgradeTest {

    private static final List<String> PATHS = List.of("/transactional", "/leased", "/recover", "/locked/account");

    @OnEveryServer
    void eachOpensWhatTheOtherHasWrittenAndNoCallRunsTwice(Setup setup) throws IOException {
        Map<String, String> stores = setup.fresh();
        stores.put("idem.lease", "2s");
        try (Remote old = Remote.startReleased(stores, Jobs.class, Jobs.NamelessUser.class);
                Rig rig = Rig.start(Node.on(stores), Jobs.class, Jobs.NamelessUser.class)) {
            assertThat(old.ask("/version")).isEqualTo("0.1.0");
            for (String path : PATHS) {
                replayBothWays(old, rig, path);
                race(old, rig, path);
            }
            String token = Request.post(old.port(), "/idem/tokens/form").send().member("token");
            Reply first = rig.post("/token", token).send().is("201");
            Rig.settled(old.post("/token", token)).replays(first);
            old.post("/token", rig.token()).send().is("201");

            whatStandsHoldsTheOldNodeBack(old, rig);
            recordsUnderAnAliasOrAPrintedNameAreFound(old, rig);

            String key = Keys.fresh();
            var unused = old.sendUntil(Counter.committed(key), "/leased", key);
            old.jvm().kill();
            Rig.settled(rig.post("/leased", key)).is("409 outcome-unknown");
            assertThat(rig.records()
                            .settle(rig.records().find("leased", key, null).orElseThrow(), "by hand"))
                    .isTrue();
            assertThat(rig.post("/leased", key).send().text()).isEqualTo("by hand");
        }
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

    /** A call that ends in doubt, or unfinished, says so in its record, where the old node looks. */
    private static void whatStandsHoldsTheOldNodeBack(Remote old, Rig rig) {
        Idempotency idempotency = rig.node().bean(Idempotency.class);
        for (boolean inStep : List.of(true, false)) {
            String key = Keys.fresh();
            rig.planFirstRun(key, () -> {
                if (inStep) {
                    idempotency.step("debit", String.class).run(stepKey -> rig.inOwnTransaction(rig.debiting(key)));
                } else {
                    rig.inOwnTransaction(rig.debiting(key));
                }
                throw new IllegalStateException();
            });
            rig.post("/transactional", key).send().is("500");

            old.post("/transactional", key).send().is("409 outcome-unknown");
            assertThat(rig.rows(key)).isOne();
        }
    }
}

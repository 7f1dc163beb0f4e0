package io.idem.tests.faults;

import static io.idem.tests.bank.Rig.MUST_NOT_RUN;
import static io.idem.tests.bank.Rig.eventually;
import static io.idem.tests.bank.Rig.settled;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.IdempotencyRecord;
import io.idem.internal.store.Backlog;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.testservers.Ports;
import io.idem.testservers.RedisServer;
import io.idem.testservers.TcpProxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.http.ResponseEntity;

/** What must hold through every Redis client. */
@ExtendWith(OutputCaptureExtension.class)
public abstract class RedisOutageContract {

    private static final List<String> PATHS = List.of("/transactional", "/leased", "/locked/account");

    final RedisServer redis = RedisServer.start("--repl-diskless-sync-delay", "0");
    final TcpProxy network = TcpProxy.to(redis.host(), redis.port());
    private final String key = Keys.fresh();

    private final Map<String, String> client;

    protected RedisOutageContract(Map<String, String> client) {
        this.client = client;
    }

    @AfterEach
    void stop() {
        network.close();
        redis.close();
    }

    enum Outage {
        STOPPED,
        FROZEN,
        FULL,
        DEMOTED
    }

    private void begin(Outage outage) {
        switch (outage) {
            case STOPPED -> redis.stop();
            case FROZEN -> redis.freeze();
            case FULL -> redis.command("CONFIG", "SET", "maxmemory", "1");
            case DEMOTED -> redis.command("REPLICAOF", "127.0.0.1", String.valueOf(Ports.free()));
        }
    }

    private void end(Outage outage) {
        switch (outage) {
            case STOPPED -> redis.restart();
            case FROZEN -> redis.thaw();
            case FULL -> redis.command("CONFIG", "SET", "maxmemory", "0");
            case DEMOTED -> redis.command("REPLICAOF", "NO", "ONE");
        }
    }

    Node.Builder node(Setup setup) {
        return Node.on(setup)
                .with(client)
                .with(redis.propertiesVia(network))
                .with("idem.redis.timeout", "1s")
                .with("idem.lease", "3s");
    }

    @ParameterizedTest
    @EnumSource
    void withATableCallsAndTokensGoOnOnceAndRedisIsUsedAgainAfterwards(Outage outage) {
        try (Rig rig = Rig.start(node(Setup.BOTH))) {
            Reply earlier = rig.post("/transactional", key).send().is("201");
            String token = rig.token();
            String used = rig.token();
            Reply tokensAnswer = rig.post("/token", used).send().is("201");

            begin(outage);
            rig.assertReplays(rig.post("/transactional", key), key, earlier);
            rig.assertReplays(rig.post("/token", used), used, tokensAnswer);
            Reply during = rig.post("/token", token).send().is("201");
            assertWorks(rig);
            rig.post("/token", Keys.fresh()).send().is("400 token-invalid");

            end(outage);
            awaitCopies(rig);
            settled(rig.post("/token", token)).replays(during);
            assertThat(rig.rows(token)).isOne();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aloneRedisRefusesCallsAndTheirKeysStayFree(Outage outage) {
        try (Rig rig = Rig.start(node(Setup.REDIS))) {
            assertWorks(rig);
            begin(outage);
            for (String path : PATHS) {
                rig.post(path, key + path).send().is("503 store-unavailable");
                assertThat(rig.rows(key + path)).isZero();
            }
            rig.node().post("/idem/tokens/form").send().is("503 store-unavailable");

            end(outage);
            awaitBacklogDrained(rig);
            PATHS.forEach(path -> settled(rig.post(path, key + path)).is("201"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"FROZEN", "FULL", "DEMOTED"})
    void aloneACallThatLosesRedisGivesItsResultAndIsRecordedLater(Outage outage) {
        try (Rig rig = Rig.start(node(Setup.REDIS))) {
            rig.planFirstRun(key, () -> {
                begin(outage);
                return ResponseEntity.ok(rig.debit(key));
            });
            Reply first = rig.post("/leased", key).send().is("200");
            end(outage);
            awaitBacklogDrained(rig);
            rig.assertReplays(rig.post("/leased", key), key, first);
        }
    }

    @Test
    void withATableEmptyingRedisInMidCallLetsNothingRunTwice() {
        try (Rig rig = Rig.start(node(Setup.BOTH))) {
            for (String path : PATHS) {
                Request request = rig.post(path, key + path);
                try (Pause pause = Pause.at(key + path)) {
                    var first = request.sendAsync();
                    pause.awaitReached();
                    redis.command("FLUSHALL");
                    request.send().is("409 in-flight");
                    pause.release();
                    first.join().is("201");
                    redis.command("FLUSHALL");
                    rig.assertReplays(request, key + path, first.join());
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS", "BOTH"})
    void lostScriptsAreLoadedAgain(Setup setup) {
        try (Rig rig = Rig.start(node(setup))) {
            assertWorks(rig);
            redis.command("SCRIPT", "FLUSH");
            assertWorks(rig);
            assertThat(redis.command("INFO", "memory")).doesNotContain("number_of_cached_scripts:0");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS", "BOTH"})
    void aPromotedReplicaTakesTheMastersPlace(Setup setup) {
        // The replica reads from the master through a proxy, to lag behind on demand.
        try (TcpProxy link = TcpProxy.to(redis.host(), redis.port());
                RedisServer replica = RedisServer.start("--replicaof", link.host(), String.valueOf(link.port()));
                Rig rig = Rig.start(node(setup))) {
            // By then idem knows of the replica.
            eventually(() -> {
                rig.post("/leased", Keys.fresh()).send().is("201");
                assertThat(redis.command("INFO", "commandstats"))
                        .contains(setup.hasTable() ? "cmdstat_psync" : "cmdstat_wait");
            });
            Reply replicated = rig.post("/leased", key).send().is("201");
            link.hold();
            String late = Keys.fresh();
            // Alone, Redis must not let a call run that its replica has not heard of.
            rig.post("/leased", late).send().is(setup.hasTable() ? "201" : "503 store-unavailable");

            redis.stop();
            replica.command("REPLICAOF", "NO", "ONE");
            network.redirect(replica.host(), replica.port());

            settled(rig.post("/leased", key)).replays(replicated);
            settled(rig.post("/leased", late)).is(setup.hasTable() ? "201 replay" : "201");
            assertThat(rig.rows(late)).isOne();
            assertWorks(rig);
        }
    }

    @Test
    void aloneCallsAreRefusedWhileAPolicyThatWasSetLaterMayEvict(CapturedOutput log) {
        try (Rig rig = Rig.start(node(Setup.REDIS))) {
            redis.command("CONFIG", "SET", "maxmemory", "50mb", "maxmemory-policy", "allkeys-lru");

            eventually(() -> assertThat(log).contains("maxmemory-policy allkeys-lru may evict"));
            rig.post("/leased", key).send().is("503 store-unavailable");

            redis.command("CONFIG", "SET", "maxmemory-policy", "noeviction");
            settled(rig.post("/leased", key)).is("201");
        }
    }

    @Test
    void theLogSaysThatAFullRedisIsFull(CapturedOutput log) {
        try (Rig rig = Rig.start(node(Setup.BOTH))) {
            begin(Outage.FULL);

            rig.post("/leased", key).send().is("201");

            assertThat(log).contains("Redis refuses idem: OOM").doesNotContain("not answer");
        }
    }

    @Test
    void callsThatWaitForRedisHoldNoDatabaseConnection() {
        try (Rig rig =
                Rig.start(node(Setup.BOTH).with("idem.redis.timeout", "60s").with("idem.lease", "1m"))) {
            assertWorks(rig);
            network.hold();
            var calls = IntStream.range(0, 50)
                    .mapToObj(i -> rig.post(PATHS.get(i % 2), key + i).sendAsync())
                    .toList();
            eventually(() -> assertThat(Thread.getAllStackTraces().values())
                    .filteredOn(stack -> Arrays.toString(stack).contains("io.idem.redis.Replies.await"))
                    .hasSizeGreaterThanOrEqualTo(50));
            assertThat(rig.pool().getActiveConnections()).isZero();
            rig.node().post("/unguarded").send().is("200");
            network.resume();
            calls.forEach(call -> call.join().is("201"));
        }
    }

    @Test
    void afterOneTimeOutAFrozenRedisIsSkipped() {
        try (Rig rig = Rig.start(node(Setup.BOTH))) {
            redis.command("CONFIG", "RESETSTAT");
            redis.freeze();
            IntStream.range(0, 20)
                    .forEach(i -> rig.post("/transactional", key + i).send().is("201"));
            redis.thaw();
            eventually(() ->
                    assertThat(redis.command("INFO", "commandstats")).containsPattern("cmdstat_evalsha:calls=[1-9],"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS", "BOTH"})
    void anApplicationStartsWhileRedisIsDown(Setup setup) {
        redis.stop();
        try (Rig rig = Rig.start(node(setup))) {
            rig.post("/leased", key).send().is(setup.hasTable() ? "201" : "503 store-unavailable");
            redis.restart();
            awaitCopies(rig);
            assertWorks(rig);
        }
    }

    @Test
    void anOperatorChangesNothingWhileTheCopyInRedisCannotBeRemoved() throws Exception {
        try (Rig rig = Rig.start(node(Setup.BOTH))) {
            String receipt = rig.bank().required(key, rig.debiting(key));
            redis.freeze();
            IdempotencyRecord record = rig.records().find("required", key, null).orElseThrow();
            assertThatThrownBy(() -> rig.records().free(record)).isInstanceOf(StoreUnavailable.class);
            assertThat(rig.bank().required(key, MUST_NOT_RUN)).isEqualTo(receipt);

            redis.thaw();
            awaitCopies(rig);
            assertThat(rig.records().free(record)).isTrue();
            assertThat(rig.bank().required(key, Keys::fresh)).isNotEqualTo(receipt);
        }
    }

    @Test
    void aRedisThatMayEvictIsRefusedAsTheOnlyStoreEvenWithoutConfig() {
        try (RedisServer hosted = RedisServer.start(
                "--maxmemory", "50mb", "--maxmemory-policy", "volatile-lru", "--rename-command", "CONFIG", "")) {
            network.redirect(hosted.host(), hosted.port());
            assertThatThrownBy(() -> Rig.start(node(Setup.REDIS))).hasMessageContaining("volatile-lru");
            for (Node.Builder allowed :
                    List.of(node(Setup.BOTH), node(Setup.REDIS).with("idem.redis.allow-eviction", "true"))) {
                try (Rig rig = Rig.start(allowed)) {
                    assertWorks(rig);
                }
            }
        }
    }

    static void assertWorks(Rig rig) {
        for (String path : PATHS) {
            String key = Keys.fresh();
            rig.assertRunsOnce(rig.post(path, key), key);
        }
        String token = rig.token();
        rig.assertRunsOnce(rig.post("/token", token), token);
    }

    /** Waits until a new call leaves its result in Redis. */
    void awaitCopies(Rig rig) {
        String search = """
                for _, key in ipairs(redis.call('KEYS', '*')) do
                  if tostring(redis.pcall('GET', key)):find(ARGV[1], 1, true) then return 1 end
                end
                return 0
                """;
        eventually(() -> {
            String receipt =
                    rig.post("/transactional", Keys.fresh()).send().is("201").text();
            assertThat(redis.command("EVAL", search, "0", receipt)).isEqualTo("1");
        });
    }

    static void awaitBacklogDrained(Rig rig) {
        eventually(() -> assertThat(rig.node().bean(Backlog.class).size()).isZero());
    }
}

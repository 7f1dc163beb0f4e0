package io.idem.tests.cost;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyRecords;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import io.idem.testservers.RedisServer;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** What a call costs in round trips, threads and Redis's memory. Each handler makes one statement of its own. */
class CostTest {

    /** Nobody else may use it, or their commands and keys would count. */
    private static final RedisServer redis = RedisServer.start();

    private static final Map<Setup, Node> nodes = new EnumMap<>(Setup.class);

    /** A leased call's statements each take a connection, and commit by themselves. */
    record Cost(int statements, int transactionEnds, int connections, int redisCalls, int threads) {}

    @AfterAll
    static void stop() {
        nodes.values().forEach(Node::close);
        redis.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB", "BOTH"})
    void aTransactionalCallAddsTwoStatementsAndNoCommitOrConnection(Setup setup) throws IOException {
        Node node = node(setup);

        assertThat(cost(node, order(node, "/unguarded"), "201")).isEqualTo(new Cost(1, 1, 1, 0, 0));
        assertAQuickCallCosts(node, "/transactional", new Cost(3, 1, 1, setup == Setup.BOTH ? 2 : 0, 0));
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB", "BOTH"})
    void aLeasedCallAddsTwoStatements(Setup setup) throws IOException {
        Node node = node(setup);

        assertAQuickCallCosts(node, "/leased", new Cost(3, 0, 3, setup == Setup.BOTH ? 2 : 0, 0));
    }

    /** They are the look with its named lock, the insert, the update, the lock's release, and a COMMIT or a second look. */
    @Test
    void mySqlsDialectAddsFiveStatementsToACall() {
        Node node = node(Setup.MYSQL_DIALECT);

        assertAQuickCallCosts(node, "/transactional", new Cost(6, 1, 1, 0, 0));
        assertAQuickCallCosts(node, "/leased", new Cost(6, 0, 3, 0, 0));
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB", "MYSQL_DIALECT"})
    void aRepeatFromTheTableIsOneStatementAndWritesNoRow(Setup setup) throws IOException {
        Node node = node(setup);
        Request transactional = order(node, "/transactional");
        Request leased = order(node, "/leased");
        transactional.send().is("201");
        leased.send().is("201");
        long written = rowsWritten(node, setup);

        assertThat(cost(node, transactional, "201 replay")).isEqualTo(new Cost(1, 1, 1, 0, 0));
        assertThat(cost(node, leased, "201 replay")).isEqualTo(new Cost(1, 0, 1, 0, 0));
        assertThat(rowsWritten(node, setup)).isEqualTo(written).isPositive();
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS", "BOTH"})
    void aRepeatFromRedisIsOneCallAndLeavesTheDatabaseAlone(Setup setup) throws IOException {
        Node node = node(setup);
        for (String path : List.of("/transactional", "/leased")) {
            Request request = order(node, path);
            request.send().is("201");

            assertThat(cost(node, request, "201 replay")).isEqualTo(new Cost(0, 0, 0, 1, 0));
        }
    }

    @Test
    void redisAloneTakesTwoCallsWithAKeyOrWithAToken() throws IOException {
        Node node = node(Setup.REDIS);
        Request withToken = node.post("/token")
                .key(node.post("/idem/tokens/checkout").send().member("token"));

        assertThat(cost(node, order(node, "/transactional"), "201")).isEqualTo(new Cost(1, 1, 1, 2, 0));
        assertThat(cost(node, withToken, "201")).isEqualTo(new Cost(1, 0, 1, 2, 0));
        assertThat(cost(node, withToken, "201 replay")).isEqualTo(new Cost(0, 0, 0, 1, 0));
    }

    /** The finisher is switched off on these nodes, because its look for due calls would be counted. */
    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB", "REDIS", "BOTH"})
    void finishAfterAddsNothingToACallWithoutSteps(Setup setup) {
        Node node = node(setup);
        for (String path : List.of("/transactional", "/leased")) {
            await().pollInSameThread()
                    .pollDelay(Duration.ZERO)
                    .untilAsserted(() -> assertThat(cost(node, order(node, path + "/finished"), "201"))
                            .isEqualTo(cost(node, order(node, path), "201")));
        }
    }

    @Test
    void aThreadThatARequestStartsWouldBeSeen() throws IOException {
        Node node = node(Setup.REDIS);

        assertThat(cost(node, node.post("/thread"), "200").threads()).isOne();
    }

    /** The lease is 36 seconds. The third Redis call says that the call is slow. */
    @Test
    void aCallShorterThanAThirdOfItsLeaseIsNotRenewed() throws IOException {
        Node node = node(Setup.BOTH);
        Supplier<Object> leaseEnd = () -> node.bean(JdbcTemplate.class)
                .queryForObject("SELECT lease_until FROM idem_record WHERE state = 'running'", Object.class);
        try (RedisMonitor monitor = new RedisMonitor(redis);
                Pause pause = Pause.at("cost")) {
            CompletableFuture<Reply> call = order(node, "/leased").sendAsync();
            pause.awaitReached();
            Object claimed = leaseEnd.get();

            await().during(Duration.ofSeconds(2))
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> leaseEnd.get().equals(claimed));
            pause.release();

            call.join().is("201");
            assertThat(monitor.take()).isEqualTo(3);
        }
    }

    @Test
    void aRecordInRedisTakesAtMost250BytesBesideItsBody() {
        Node node = node(Setup.REDIS);
        int body = order(node, "/leased").send().bytes().length;
        redis.command("FLUSHALL", "SYNC");
        // Redis's tables are between half full and full. This many fill them to three quarters.
        int records = 768;
        Threads.together(
                8,
                thread -> IntStream.range(0, records / 8)
                        .mapToObj(call -> order(node, "/leased").send().is("201"))
                        .toList());
        assertThat(redis.command("DBSIZE")).isEqualTo(String.valueOf(records));

        // In one script, so that no client's buffers come or go in between.
        long freed = Long.parseLong(redis.command("EVAL", """
                local function used() return string.match(redis.call('INFO', 'memory'), 'used_memory:(%d+)') end
                used()
                local full = used()
                redis.call('FLUSHALL', 'SYNC')
                return full - used()
                """, "0"));

        assertThat(freed / records - body).isBetween(100L, 250L);
    }

    private static Node node(Setup setup) {
        return nodes.computeIfAbsent(setup, unused -> {
            Node node = Node.on(setup)
                    .with("idem.jdbc.trust-wrappers", "true")
                    .with(redis.properties())
                    .with("idem.redis.key-prefix", "idem:")
                    .with("idem.lease", "36s")
                    .with("idem.finish.enabled", "false")
                    .with("idem.jdbc.purge-interval", "0s")
                    .start(Shop.class, SqlCounter.class, ThreadCounter.class);
            // A listing waits for the index, and the first call sends Redis the scripts.
            node.bean(IdempotencyRecords.class).listInDoubt(1);
            order(node, "/leased").send().is("201");
            return node;
        });
    }

    private static Request order(Node node, String path) {
        return node.post(path).key(Keys.fresh()).json("{\"sku\": \"bottle\"}");
    }

    /** A busy machine can make a call a slow one, which tells Redis so. */
    private static void assertAQuickCallCosts(Node node, String path, Cost expected) {
        await().pollInSameThread()
                .untilAsserted(
                        () -> assertThat(cost(node, order(node, path), "201")).isEqualTo(expected));
    }

    private static Cost cost(Node node, Request request, String answer) throws IOException {
        try (RedisMonitor monitor = new RedisMonitor(redis)) {
            node.bean(SqlCounter.class).take();
            node.bean(ThreadCounter.class).take();
            request.send().is(answer);
            SqlCounter.Count sql = node.bean(SqlCounter.class).take();
            return new Cost(
                    sql.statements(),
                    sql.transactionEnds(),
                    sql.connections(),
                    monitor.take(),
                    node.bean(ThreadCounter.class).take());
        }
    }

    /** A number that any write to a record changes: PostgreSQL's transaction ids, or MariaDB's checksum. */
    private static long rowsWritten(Node node, Setup setup) {
        return setup == Setup.POSTGRES
                ? node.bean(JdbcTemplate.class)
                        .queryForObject(
                                "SELECT sum(xmin::text::bigint + xmax::text::bigint) FROM idem_record", Long.class)
                : node.bean(JdbcTemplate.class)
                        .queryForObject("CHECKSUM TABLE idem_record", (row, number) -> row.getLong(2));
    }

    record Receipt(long id, String state, String customer, String currency, long totalCents) {}

    @RestController
    static class Shop {

        private final Effects effects;

        Shop(Effects effects) {
            this.effects = effects;
        }

        @PostMapping("/unguarded")
        @Transactional
        ResponseEntity<Receipt> unguarded() {
            return place();
        }

        @PostMapping("/transactional")
        @Idempotent
        @Transactional
        ResponseEntity<Receipt> transactional() {
            return place();
        }

        @PostMapping("/leased")
        @Idempotent
        ResponseEntity<Receipt> leased() {
            Pause.point("cost");
            return place();
        }

        @PostMapping("/transactional/finished")
        @Idempotent(finishAfter = "1m")
        @Transactional
        ResponseEntity<Receipt> transactionalWithFinisher(@RequestBody Map<String, String> order) {
            return place();
        }

        @PostMapping("/leased/finished")
        @Idempotent(finishAfter = "1m")
        ResponseEntity<Receipt> leasedWithFinisher(@RequestBody Map<String, String> order) {
            return place();
        }

        @PostMapping("/token")
        @Idempotent(name = "checkout", source = KeySource.TOKEN)
        ResponseEntity<Receipt> token() {
            return place();
        }

        @PostMapping("/thread")
        void startThread() {
            Threads.start(() -> true).join();
        }

        private ResponseEntity<Receipt> place() {
            effects.add("order");
            return ResponseEntity.created(URI.create("/orders/104233"))
                    .body(new Receipt(104233, "placed", "customer-1042", "EUR", 39980));
        }
    }
}

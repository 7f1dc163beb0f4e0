package io.idem.tests.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.idem.Idempotency;
import io.idem.IdempotencyException.KeyReused;
import io.idem.IdempotencyRecords;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.internal.finish.Invocation;
import io.idem.internal.journal.StepResult;
import io.idem.spi.Bytes;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Formats 1 and 2, in fixed examples. Every release must pass this as it stands: add examples, and never change one. */
class StoredFormatTest {

    private static final String KEY = "0b9e2f4c-7d1a-4c58-9a36-5e8f1d2c3b4a";
    private static final String ID = "9b202c2bbddcc4b669664514eaee14da216bf8858a5a39c1229b73b445e00561";
    private static final String FINGERPRINT = "9b17c1d3e11ec2819327cd13a3b75e66";
    private static final String AUDIENCE = "75613a9e398dcee1add05f859514bfab0c28";
    private static final String RESPONSE =
            "4800c96a6c00092f6f72646572732f37680005582d4f776e00037365746222666972737420616e7377657222";
    private static final String REDIS_STRING =
            "0164000102030405060708090a0b0c0d0e0f019b76daa800019b76daa800000000000000109b17c1d3e11ec2819327"
                    + "cd13a3b75e661275613a9e398dcee1add05f859514bfab0c280000014800c96a6c00092f6f72646572732f3768"
                    + "0005582d4f776e00037365746222666972737420616e7377657222";

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB"})
    void storedRowsAreReplayedAndAnIssuedTokenIsGood(Setup setup) {
        try (Node node = start(setup)) {
            insert(node, 1, ID, FINGERPRINT, AUDIENCE, RESPONSE);
            insert(
                    node,
                    1,
                    "e02c0ef8c8cd67112115fd0ce895afb205e1cc49c31e0ad6287778aca354ab5f",
                    "93dc772d3c7d7596ad33f38e8457a737",
                    "75",
                    "567b2263656e7473223a342c2263757272656e6379223a22455552227d");
            insert(
                    node,
                    1,
                    "27910b831176addf6c0d65899666ed00f80a984be82669b517f69d707cd958e2",
                    "00".repeat(16),
                    "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f",
                    "");

            assertReplayed(node);
            assertThat(node.bean(Shop.class).refund("p-1", new Amount(5, "EUR")))
                    .isEqualTo(new Amount(4, "EUR"));
            node.post("/checkout")
                    .key("tabababababababababababababababab.birzfuo00.cuyo.lJgDQwHx8_cQkydtorxTArim")
                    .send()
                    .is("200");
        }
    }

    @Test
    void aStoredRowIsReplayedAfterItsArgumentsClassHasGrown() {
        record Grown(int cents, boolean gift, String currency, List<String> notes) {}
        try (Node node = start(Setup.H2)) {
            insert(
                    node,
                    1,
                    "e02c0ef8c8cd67112115fd0ce895afb205e1cc49c31e0ad6287778aca354ab5f",
                    "93dc772d3c7d7596ad33f38e8457a737",
                    "75",
                    "567b2263656e7473223a342c2263757272656e6379223a22455552227d");
            Function<Grown, Amount> refund = amount -> node.bean(Idempotency.class)
                    .call("refund", "p-1", List.of("p-1", amount), Amount.class)
                    .run(() -> new Amount(0, "ran again"));

            assertThat(refund.apply(new Grown(5, false, "EUR", List.of()))).isEqualTo(new Amount(4, "EUR"));
            assertThatExceptionOfType(KeyReused.class)
                    .isThrownBy(() -> refund.apply(new Grown(5, true, "EUR", List.of())));
        }
    }

    @Test
    void aStoredRedisStringIsReplayed() {
        try (Node node = start(Setup.REDIS);
                RedisConnection redis = node.bean(RedisConnectionFactory.class).getConnection()) {
            String prefix = node.context().getEnvironment().getProperty("idem.redis.key-prefix");
            byte[] key = hex(HexFormat.of().formatHex(prefix.getBytes(UTF_8)) + ID);
            redis.stringCommands().setEx(key, 600, hex(REDIS_STRING));

            assertReplayed(node);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB"})
    void aStoredMarkAndItsStepAreResumed(Setup setup) {
        try (Node node = Node.on(setup).with("idem.namespace", "shop").start(ShopWithStep.class)) {
            String mark = "64dfd3d442233b499699baeb1511eb25de94077a75a5c63edd648c4bba1ffa9e";
            String step = "2b09bc09087251111a6858352904f1704e7c4d7424aca3a587b46f196dd93e6c";
            JdbcTemplate jdbc = node.bean(JdbcTemplate.class);
            insert(node, 1, step, FINGERPRINT, "63", "562273746f72656422");
            insert(node, 1, mark, FINGERPRINT, AUDIENCE, "4d0000010006504f5354202f00010006636861726765");
            jdbc.update("UPDATE idem_record SET state = 'running' WHERE id = ?", (Object) hex(mark));
            Request retry = order(node).header("Authorization", "Bearer one");

            retry.send().is("409 outcome-unknown");
            assertThat(node.bean(IdempotencyRecords.class)
                            .findById(ID)
                            .orElseThrow()
                            .effects())
                    .containsExactly("POST /");

            jdbc.update(
                    "UPDATE idem_record SET result = ? WHERE id = ?", hex("4d01000000010006636861726765"), hex(mark));
            assertThat(retry.send().is("200").text()).isEqualTo("stored");
        }
    }

    @Test
    void aStoredSaltAndItsPlaceholderGiveTheSameStepKeyAsEver() {
        try (Node node = Node.on(Setup.H2).with("idem.namespace", "shop").start(ShopWithStepKey.class)) {
            JdbcTemplate jdbc = node.bean(JdbcTemplate.class);
            assertThat(order(node).send().text()).isEqualTo("d5413d1f-1d3c-4356-aa66-f7739641701b");

            jdbc.update("DELETE FROM idem_record");
            insert(node, 2, ID, "00".repeat(16), "", "024e0000000000" + "05" + "00".repeat(16));
            jdbc.update("UPDATE idem_record SET state = 'running'");
            insert(
                    node,
                    1,
                    "28fbfe60a2c999eb853d8e3c0f59772e9e1cc9845fc3246fd6431dac9c84d39e",
                    "00".repeat(16),
                    "",
                    "ab".repeat(16));
            assertThat(order(node).send().text()).isEqualTo("dc97b0c3-febc-421e-988a-f7816bf2408e");
        }
    }

    @Test
    void anInvocationForTheFinisherHasTheSameBytesAsEver() {
        Bytes stored = Bytes.of(hex("490000000a73686f702e6f7264657200000002010200000003e88cb600000004616e6e61ffffffff"
                + "000000036b2d310000000103000000065622746561220000000130"));
        List<Bytes> arguments = List.of(Bytes.of("V\"tea\"".getBytes(UTF_8)), Bytes.of(hex("30")));
        Invocation invocation = new Invocation(
                "shop.order", Bytes.of(hex("0102")), "茶", "anna", null, "k-1", Bytes.of(hex("03")), arguments);

        assertThat(Invocation.from(stored)).isEqualTo(invocation);
        assertThat(invocation.toBytes()).isEqualTo(stored);
    }

    @Test
    void aStoredStepWithARandomKeyIsUndoneUnderTheSameKeyAsEver() {
        try (Node node = Node.on(Setup.H2).with("idem.namespace", "shop").start(ShopWithUndo.class)) {
            String mark = "64dfd3d442233b499699baeb1511eb25de94077a75a5c63edd648c4bba1ffa9e";
            String step = "2b09bc09087251111a6858352904f1704e7c4d7424aca3a587b46f196dd93e6c";
            String keyAndResult =
                    "4b30623965326634632d376431612d346335382d396133362d356538663164326333623461" + "562273746f72656422";
            insert(node, 1, step, FINGERPRINT, "63", keyAndResult);
            insert(node, 1, mark, FINGERPRINT, AUDIENCE, "4d01000000010006636861726765");
            node.bean(JdbcTemplate.class)
                    .update("UPDATE idem_record SET state = 'running' WHERE id = ?", (Object) hex(mark));

            order(node).header("Authorization", "Bearer one").send().is("410");

            assertThat(ShopWithUndo.seen).containsExactly(KEY, "stored", "37caf2f7-8687-49f6-877f-9219c6a87c90");
            Bytes stored = Bytes.of(hex("562273746f72656422"));
            assertThat(new StepResult(KEY, null, stored).toBytes()).isEqualTo(Bytes.of(hex(keyAndResult)));
            assertThat(new StepResult(KEY, Bytes.of(new byte[16]), stored).toBytes())
                    .isEqualTo(Bytes.of(hex("43" + keyAndResult.substring(2, 74) + "00".repeat(16) + stored.hex())));
        }
    }

    @Test
    void aRecordOfALaterFormatIsNotGuessedAt() {
        try (Node node = start(Setup.H2)) {
            insert(node, 3, ID, FINGERPRINT, AUDIENCE, RESPONSE);
            order(node).send().is("503 store-unavailable");
        }
    }

    @Test
    void idsAndFingerprintsAreComputedAsEver() {
        try (Node node = start(Setup.H2)) {
            Request order = node.post("/orders/7").key(KEY);
            String upload =
                    "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.csv\"\r\n\r\n1,2\r\n--b--\r\n";

            assertThat(written(node, "id", order.header("X-Api-Key", "api-key")))
                    .isEqualTo("446f93744ca5c7caf20129ce492bb13d8f440a77d7c336621078bf90a1171176");
            assertThat(written(node, "fingerprint", order.json("{\"note\":\"" + "x".repeat(300) + "\"}")))
                    .isEqualTo("89b20119944cd2e5178823466fe6076d");
            assertThat(written(node, "fingerprint", order.form("b=x+y&a=1&b=z")))
                    .isEqualTo("fe8217c23a80e1ef7fadd13f309a9a67");
            assertThat(written(node, "fingerprint", order.body("text/plain", "plain")))
                    .isEqualTo("813f1c2eb49c959fbd227bfbb07c9ecb");
            assertThat(written(node, "fingerprint", order.body("multipart/form-data; boundary=b", upload)))
                    .isEqualTo("808883b9caf0bfabde292d319fc4870f");
        }
    }

    private static Node start(Setup setup) {
        return Node.on(setup)
                .with("idem.namespace", "shop")
                .with("idem.caller.header", "X-Api-Key")
                .start(Shop.class);
    }

    private static Request order(Node node) {
        return node.post("/orders/7?a=1").key(KEY).json("{\"sku\":\"茶\",\"lines\":[1,2.5,true]}");
    }

    private static void assertReplayed(Node node) {
        order(node).header("Authorization", "Bearer two").send().is("409 caller-changed");
        Reply reply = order(node).header("Authorization", "Bearer one").send().is("201 replay");

        assertThat(reply.text()).isEqualTo("\"first answer\"");
        assertThat(reply.header("Content-Type")).isEqualTo("application/json");
        assertThat(reply.header("X-Own")).isEqualTo("set");
        assertThat(reply.header("Location")).isEqualTo("/orders/7");
    }

    private static String written(Node node, String column, Request request) {
        JdbcTemplate jdbc = node.bean(JdbcTemplate.class);
        jdbc.update("DELETE FROM idem_record");
        request.send().is("200");
        return HexFormat.of().formatHex(jdbc.queryForObject("SELECT " + column + " FROM idem_record", byte[].class));
    }

    private static void insert(Node node, int format, String id, String fingerprint, String audience, String result) {
        String row = """
                INSERT INTO idem_record (id, format, state, owner, fingerprint, audience, namespace, operation, idem_key,
                    caller, trace_id, created_at, lease_until, expires_at, result)
                VALUES (?, ?, 'done', ?, ?, ?, 'shop', '', '', '', '',
                    '2026-01-01 00:00:00', '2026-01-01 00:00:00', '3000-01-01 00:00:00', ?)
                """;
        node.bean(JdbcTemplate.class)
                .update(row, hex(id), format, new byte[16], hex(fingerprint), hex(audience), hex(result));
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }

    record Amount(int cents, String currency) {}

    @RestController
    static class ShopWithStep {
        @Autowired
        private Idempotency idempotency;

        @PostMapping("/orders/{number}")
        @Idempotent
        String order() {
            return idempotency.step("charge", String.class).run(key -> "charged again");
        }
    }

    @RestController
    static class ShopWithUndo {

        /** The step's key, and then the result and the key that its undo has got. */
        static final List<String> seen = new CopyOnWriteArrayList<>();

        @Autowired
        private Idempotency idempotency;

        @PostMapping("/orders/{number}")
        @Idempotent
        String order() {
            idempotency
                    .step("charge", String.class)
                    .undoFor(ResponseStatusException.class, (key, made) -> seen.addAll(List.of(made, key)))
                    .run(key -> "charged again");
            seen.add(idempotency.stepKey("charge"));
            throw new ResponseStatusException(HttpStatus.GONE);
        }
    }

    @RestController
    static class ShopWithStepKey {

        @Autowired
        private Idempotency idempotency;

        @PostMapping("/orders/{number}")
        @Idempotent
        String order() {
            return idempotency.stepKey("charge");
        }
    }

    @RestController
    static class Shop {
        @PostMapping("/orders/{number}")
        @Idempotent
        String order() {
            return Keys.fresh();
        }

        @PostMapping("/checkout")
        @Idempotent(name = "checkout", source = KeySource.TOKEN)
        void checkout() {}

        @Idempotent(name = "refund", key = "#payment")
        Amount refund(String payment, Amount amount) {
            return amount;
        }
    }
}

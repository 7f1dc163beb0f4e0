package example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyCallerResolver;
import io.idem.IdempotencyEncryptionKeys;
import io.idem.IdempotencyRecords;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.DataType;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.util.Assert;

class StoredResultsTest {

    private static final String OLD =
            Base64.getEncoder().encodeToString("o".repeat(32).getBytes(UTF_8));
    private static final String NEW =
            Base64.getEncoder().encodeToString("n".repeat(16).getBytes(UTF_8));

    private final String key = Keys.fresh();

    @ParameterizedTest
    @EnumSource(names = {"BOTH", "REDIS"})
    void encryptedResultsSurviveARotationAndNeverRunAgainWithoutTheirKey(Setup setup) {
        Map<String, String> stores = setup.fresh();
        try (Node plain = Node.on(stores).start(Shop.class);
                Node old = Node.on(stores).with("idem.encryption.keys", OLD).start(Shop.class);
                Node rotated = Node.on(stores)
                        .with("idem.encryption.keys", NEW + ", " + OLD)
                        .start(Shop.class)) {
            for (String path : List.of("/orders/", "/charges/", "/api-keys/", "/passwords/")) {
                Reply first = old.post(path + key).key(key).send().is("200");
                rotated.post(path + key).key(key).send().replays(first);
                plain.post(path + key).key(key).send().is("409 result-not-kept");
            }
            rotated.post("/callbacks/" + key).send().is("200");
            old.post("/callbacks/" + key).send().is("409 result-not-kept");
            assertThat(everythingStored(plain, setup)).contains("E").doesNotContain("receipt");
            assertThat(plain.effects(key)).isEqualTo(5);

            Reply inClear = plain.post("/callbacks/clear").send().is("200");
            assertThat(everythingStored(plain, setup)).contains("receipt");
            rotated.post("/callbacks/clear").send().replays(inClear);
        }
    }

    @Test
    void aBeanGivesTheKeysAndAResultOpensInItsOwnRecordOnly() {
        try (Node node = Node.on(Setup.H2).start(Shop.class, KeyService.class)) {
            Reply first = node.post("/callbacks/a").send().is("200");
            node.post("/callbacks/b").send().is("200");
            node.bean(JdbcTemplate.class)
                    .update(
                            "UPDATE idem_record SET result = (SELECT result FROM idem_record WHERE idem_key = 'a') WHERE idem_key = 'b'");

            node.post("/callbacks/b").send().is("409 result-not-kept");
            node.post("/callbacks/a").send().replays(first);

            node.bean(KeyService.class).down = true;
            node.post("/callbacks/c").send().is("503 store-unavailable");
            assertThat(node.effects("c")).isZero();
        }
    }

    static class KeyService implements IdempotencyEncryptionKeys {

        volatile boolean down;

        @Override
        public List<SecretKey> current() {
            Assert.state(!down, "The key service is down");
            return List.of(new SecretKeySpec(new byte[32], "AES"));
        }
    }

    @Test
    void aResponseThatItsHandlerMarksNoStoreIsNotKeptInClear() {
        try (Node node = Node.on(Setup.BOTH).with(Node.Extra.SECURITY).start(Shop.class, Open.class)) {
            for (String path : List.of("/api-keys/", "/passwords/")) {
                node.post(path + key).key(key).send().is("200");
                node.post(path + key).key(key).send().is("409 result-not-kept");
            }
            assertThat(everythingStored(node, Setup.BOTH)).doesNotContain("receipt");

            // Spring Security marks every response so.
            Reply usual = node.post("/orders/" + key).key(key).send();
            assertThat(node.post("/orders/" + key)
                            .key(key)
                            .send()
                            .replays(usual)
                            .header("Cache-Control"))
                    .contains("no-store");
        }
    }

    static class Open {

        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return http.csrf(csrf -> csrf.disable()).build();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"BOTH", "REDIS"})
    void aForgottenCallerLeavesNothingReadableAndStillCannotRunTwice(Setup setup) {
        try (Node node = Node.on(setup).start(Shop.class, Users.class)) {
            List<Request> annas = Stream.of("/orders/", "/callbacks/", "/charges/")
                    .map(path -> node.post(path + "annas-row").key("annas-key").header("X-User", "anna"))
                    .toList();
            annas.forEach(request -> request.send().is("200"));
            assertThat(everythingStored(node, setup)).contains("anna", "receipt");

            // Three calls, a step, and the mark that names it.
            assertThat(node.bean(IdempotencyRecords.class).forget("anna")).isEqualTo(5);

            assertThat(everythingStored(node, setup)).doesNotContain("anna", "receipt");
            annas.forEach(request -> request.send().is("409 result-not-kept"));
            assertThat(node.effects("annas-row")).isEqualTo(3);

            Request annabel = node.post("/orders/a").key("1").header("X-User", "annabel");
            Reply kept = annabel.send().is("200");
            assertThat(node.bean(IdempotencyRecords.class).forget("anna")).isZero();
            annabel.send().replays(kept);
        }
    }

    record Users(HttpServletRequest request) implements IdempotencyCallerResolver {
        @Override
        public String currentCaller() {
            return request.getHeader("X-User");
        }
    }

    /** Every value in the table and in Redis, as text. */
    private static String everythingStored(Node node, Setup setup) {
        List<Object> values = new ArrayList<>();
        if (setup.hasTable()) {
            node.bean(JdbcTemplate.class)
                    .queryForList("SELECT * FROM idem_record")
                    .forEach(row -> values.addAll(row.values()));
        }
        try (RedisConnection redis = node.bean(RedisConnectionFactory.class).getConnection()) {
            String ours = node.context().getEnvironment().getProperty("idem.redis.key-prefix") + "*";
            redis.keyCommands()
                    .keys(ours.getBytes(UTF_8))
                    .forEach(name -> values.addAll(
                            redis.keyCommands().type(name) == DataType.SET
                                    ? redis.setCommands().sMembers(name)
                                    : Collections.singleton(
                                            redis.stringCommands().get(name))));
        }
        return values.stream()
                .map(value -> value instanceof byte[] bytes
                        ? new String(bytes, StandardCharsets.ISO_8859_1)
                        : String.valueOf(value))
                .collect(Collectors.joining("\n"));
    }
}

package io.idem.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import io.idem.test.SearchContract;
import io.idem.test.StoreContract;
import io.idem.test.TokenContract;
import io.idem.testservers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.redisson.config.Config;
import org.redisson.spring.data.connection.RedissonConnectionFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConnectionFactory;

class RedisStoreTest {

    @Nested
    class Lettuce extends On {
        Lettuce() {
            super("lettuce");
        }
    }

    @Nested
    class Jedis extends On {
        Jedis() {
            super("jedis");
        }
    }

    @Nested
    class Redisson extends On {
        Redisson() {
            super("redisson");
        }
    }

    /** Redis 7.2.0 to 7.2.4 pass a round number to a command in exponent form, so no number may be passed. */
    @Test
    void noScriptPassesANumberToRedisAndNoneLosesARecordWhenItsWriteFails() {
        String key = UUID.randomUUID().toString();
        String owner = "o".repeat(16);
        String forever = String.valueOf(Claim.FOREVER.toMillis());
        String strict = "for _, word in ipairs({...}) do assert(type(word) == 'string', 'a number') end";
        String full = "assert(... ~= 'SET', 'no SET')";

        run(strict, Script.PUT_TOKEN, key, forever);
        run(strict, Script.CLAIM, key, owner, "0", forever, "facts", "1");
        for (String check : List.of(strict, full)) {
            List<Runnable> rewrites = List.of(
                    () -> run(check, Script.TAKE_OVER, key, owner, "0", forever, "facts", owner),
                    () -> run(check, Script.RENEW, key, owner, "0", forever, ""),
                    () -> run(check, Script.ERASE, key, owner, owner, "0", "facts"));
            rewrites.forEach(check.equals(strict) ? Runnable::run : RedisStoreTest::assertFailsAtItsWrite);
        }
        assertFailsAtItsWrite(() -> run(full, Script.COMPLETE, key, owner, forever, "facts", "0"));
        assertFailsAtItsWrite(() -> run(full, Script.RELEASE, key, owner));

        assertThat(run(strict, Script.COMPLETE, key, owner, forever, "facts", "0"))
                .isEqualTo("1");
        assertThat(Long.parseLong(RedisServer.shared().command("TTL", key))).isGreaterThan(30_000_000_000L);
        assertThat(run(strict, Script.RELEASE, key, owner)).isEqualTo("1");
    }

    private static void assertFailsAtItsWrite(Runnable script) {
        assertThatThrownBy(script::run).hasMessageContaining("no SET");
    }

    private static String run(String check, Script script, String... keyAndArguments) {
        String checked =
                "local real = redis; local redis = {call = function(...) " + check + "; return real.call(...) end}\n"
                        + "redis.pcall = function(...) local ok, reply = pcall(redis.call, ...); return ok and reply or {err = 'refused'} end\n";
        return RedisServer.shared()
                .command(Stream.concat(Stream.of("EVAL", checked + script.text, "1"), Stream.of(keyAndArguments))
                        .toArray(String[]::new));
    }

    @EnableAutoConfiguration
    static class Application {

        @Bean
        @ConditionalOnProperty("redisson")
        RedissonConnectionFactory redisson() {
            Config config = new Config();
            config.useSingleServer()
                    .setAddress("redis://" + RedisServer.shared().host() + ":"
                            + RedisServer.shared().port());
            return new RedissonConnectionFactory(config);
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class On implements StoreContract, SearchContract, TokenContract {

        private final ConfigurableApplicationContext context;

        On(String client) {
            context = new SpringApplicationBuilder(Application.class)
                    .properties(Map.<String, Object>copyOf(RedisServer.shared().properties()))
                    .properties("idem.redis.timeout=30s", "idem.redis.key-prefix=" + client + ":")
                    .properties(client.equals("redisson") ? "redisson=true" : "spring.data.redis.client-type=" + client)
                    .run();
            assertThat(context.getBean(RedisConnectionFactory.class).getClass().getSimpleName())
                    .startsWithIgnoringCase(client);
        }

        @AfterAll
        void stop() {
            context.close();
        }

        @Override
        public RedisStore store() {
            return context.getBean(RedisStore.class);
        }

        @Test
        void aCopyLivesNoLongerThanItsRetentionFromTheClaimAndCanBeEvicted() {
            Bytes id = Bytes.of(new byte[32]);
            Duration hour = Duration.ofHours(1);
            Claim claim =
                    new Claim(id, UUID.randomUUID(), id, id, new Label("tests", "pay", "key", "", ""), hour, hour);
            store().claim(claim);
            await().until(
                            () -> store().find(id).orElseThrow(),
                            record -> record.readAt().isAfter(record.createdAt().plusMillis(200)));

            RedisServer.shared().command("SCRIPT", "FLUSH");
            store().keepCopy(claim, id);

            StoredRecord copy = store().find(id).orElseThrow();
            assertThat(copy.result()).isEqualTo(id);
            assertThat(copy.expiresAt()).isBefore(copy.leaseUntil().plus(hour).minusMillis(100));
            store().evict(id);
            assertThat(store().find(id)).isEmpty();
        }
    }
}

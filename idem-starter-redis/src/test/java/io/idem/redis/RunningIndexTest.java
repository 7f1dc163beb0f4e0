package io.idem.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.idem.internal.key.Digest;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import io.idem.testservers.Ports;
import io.idem.testservers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** How Redis alone finds its records in doubt. */
class RunningIndexTest {

    private static final Duration HOUR = Duration.ofHours(1);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void listingReadsOnlyWhatIsNotDoneAndLeavesNoEntryBehind(boolean refusesTwoKeys) {
        try (RedisServer server = refusesTwoKeys ? clusterOfOne() : RedisServer.start();
                ConfigurableApplicationContext node = start(server)) {
            RedisStore store = node.getBean(RedisStore.class);
            store.buildIndex();
            for (int i = 0; i < 500; i++) {
                Claim done = claim(HOUR);
                store.claim(done);
                assertThat(i % 2 == 0 ? store.complete(done, null) : store.release(done.id(), done.owner()))
                        .isTrue();
            }
            Claim running = claim(HOUR);
            Claim crashed = claim(Duration.ZERO);
            Claim takenOver = claim(Duration.ZERO);
            List.of(running, crashed, takenOver).forEach(store::claim);
            Claim next = claim(Duration.ZERO).under(takenOver.id());
            assertThat(store.takeOver(next, takenOver.owner())).isTrue();
            server.command("CONFIG", "RESETSTAT");

            assertThat(store.findInDoubt("tests", 10))
                    .extracting(StoredRecord::id)
                    .containsExactlyInAnyOrder(crashed.id(), takenOver.id());

            assertThat(server.command("INFO", "commandstats"))
                    .contains("cmdstat_get:calls=3,")
                    .doesNotContain("cmdstat_scan");
            List.of(running, crashed, next).forEach(each -> store.complete(each, null));
            assertThat(store.findInDoubt("tests", 10)).isEmpty();
            assertThat(server.command("KEYS", "idem:running:*")).isEqualTo("idem:running:built");
        }
    }

    @Test
    void aRecordWithoutAnEntryIsFoundByTheFirstListingOrAfterItsRepeat() {
        try (RedisServer server = RedisServer.start();
                ConfigurableApplicationContext node = start(server)) {
            RedisStore store = node.getBean(RedisStore.class);
            store.buildIndex();
            Claim repeated = claim(Duration.ZERO);
            Claim forgotten = claim(Duration.ZERO);
            List.of(repeated, forgotten).forEach(store::claim);
            IntStream.range(0, 16).forEach(set -> server.command("DEL", "idem:running:" + set));

            store.claim(claim(HOUR).under(repeated.id()));
            assertThat(store.findInDoubt("tests", 10))
                    .extracting(StoredRecord::id)
                    .containsExactly(repeated.id());

            server.command("DEL", "idem:running:built");
            assertThat(store.findInDoubt("tests", 10))
                    .extracting(StoredRecord::id)
                    .containsExactlyInAnyOrder(repeated.id(), forgotten.id());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-sadd", "-srem", "-sscan", "-zadd", "-zrem", "-zscore", "-zrangebyscore"})
    void aUserWhoMayNotKeepTheIndexDoesNotStart(String rule) {
        try (RedisServer server = RedisServer.start()) {
            server.command("ACL", "SETUSER", "default", rule);

            assertThatThrownBy(() -> start(server)).hasMessageContaining("Redis refuses idem");
        }
    }

    @Test
    void theIndexOfAnApplicationWithALongerPrefixIsNotTakenForARecord() {
        try (RedisServer server = RedisServer.start();
                ConfigurableApplicationContext node = start(server)) {
            server.command("SADD", "idem:payment-service-v2:running:built", "yes");

            assertThat(node.getBean(RedisStore.class).erase("tests", "anna", record -> true))
                    .isEmpty();
        }
    }

    /** To a client that takes it for one server, it looks like a proxy before a cluster. */
    static RedisServer clusterOfOne() {
        RedisServer server =
                RedisServer.start("--cluster-enabled", "yes", "--cluster-port", String.valueOf(Ports.free()));
        server.command("CLUSTER", "ADDSLOTSRANGE", "0", "16383");
        await().atMost(Duration.ofMinutes(1))
                .until(() -> server.command("CLUSTER", "INFO").contains("cluster_state:ok"));
        return server;
    }

    static ConfigurableApplicationContext start(RedisServer server) {
        return new SpringApplicationBuilder(RedisStoreTest.Application.class)
                .properties(Map.<String, Object>copyOf(server.properties()))
                .properties("idem.redis.timeout=30s")
                .run();
    }

    static Claim claim(Duration lease) {
        Bytes id = new Digest().add(UUID.randomUUID().toString()).full();
        return new Claim(id, UUID.randomUUID(), id, id, new Label("tests", "pay", "key", "", ""), lease, HOUR);
    }
}

package io.idem.tests.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.testservers.RedisCluster;
import io.idem.testservers.RedisGroup;
import io.idem.testservers.RedisSentinel;
import io.lettuce.core.ReadFrom;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Redis Sentinel and Redis Cluster. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RedisGroupsTest {

    private final RedisSentinel sentinel = RedisSentinel.start();
    private final RedisCluster cluster = RedisCluster.start();

    @AfterAll
    void stop() {
        sentinel.close();
        cluster.close();
    }

    @Nested
    class Sentinel extends SpreadStoreContract {
        @Override
        protected Map<String, String> stores() {
            return on(sentinel, Setup.REDIS);
        }
    }

    @Nested
    class Cluster extends SpreadStoreContract {
        @Override
        protected Map<String, String> stores() {
            return on(cluster, Setup.REDIS);
        }
    }

    @Nested
    class ClusterThroughJedis extends SpreadStoreContract {
        @Override
        protected Map<String, String> stores() {
            return on(cluster, Setup.REDIS, RedisClient.JEDIS);
        }
    }

    @Nested
    class ClusterThroughRedisson extends SpreadStoreContract {
        @Override
        protected Map<String, String> stores() {
            return on(cluster, Setup.REDIS, RedisClient.REDISSON);
        }
    }

    @Test
    void aStaticMasterIsFoundAmongItsReplicas() {
        Map<String, String> stores = Setup.REDIS.fresh();
        stores.put("ports", sentinel.ports().get(0) + "," + sentinel.ports().get(1));
        try (Node node = Node.on(stores).withoutWeb().start(Shop.class, StaticNodes.class)) {
            assertThat(node.bean(Shop.class).charge("key"))
                    .isEqualTo(node.bean(Shop.class).charge("key"));
        }
    }

    static class StaticNodes {

        @Bean
        LettuceConnectionFactory redisConnectionFactory(Environment settings) {
            int[] ports = settings.getRequiredProperty("ports", int[].class);
            return new LettuceConnectionFactory(
                    new RedisStaticMasterReplicaConfiguration("127.0.0.1", ports[0]).node("127.0.0.1", ports[1]),
                    LettuceClientConfiguration.builder()
                            .readFrom(ReadFrom.REPLICA_PREFERRED)
                            .build());
        }
    }

    @ParameterizedTest
    @EnumSource
    void aloneAPlannedFailoverUnderLoadGivesNoSecondEffect(RedisClient client) {
        try (RedisGroup own = RedisSentinel.start()) {
            for (RedisGroup group : List.of(own, cluster)) {
                Map<String, String> stores = on(group, Setup.REDIS, client);
                stores.putAll(Map.of("idem.redis.timeout", "2s", "idem.lease", "30s"));
                try (Node one = start(stores);
                        Node other = start(stores);
                        Load load = new Load(one, other)) {
                    load.allowOutage();
                    load.awaitAnswers(50);
                    group.switchOver();
                    load.awaitAnswers(100);
                    load.assertEachKeyRanOnce();
                }
            }
        }
    }

    @Test
    void afterAFailoverBetweenTwoCallsTheNewMasterTooAwaitsItsReplica() {
        try (RedisCluster own = RedisCluster.start();
                Node node = start(on(own, Setup.REDIS))) {
            own.switchOver();

            await().ignoreExceptions().untilAsserted(() -> {
                node.bean(Shop.class).charge(Keys.fresh());
                assertThat(own.waitsPerMaster().get(0)).isGreaterThan(4);
            });
        }
    }

    @Test
    void aloneAGroupMustShowItsReplicasUnlessNoneIsAwaited() {
        Map<String, String> stores = on(cluster, Setup.REDIS);
        cluster.addUser("no-info", "on", ">p", "~*", "+@all", "-info");
        stores.putAll(Map.of(
                "spring.data.redis.username",
                "no-info",
                "spring.data.redis.password",
                "p",
                "idem.redis.allow-eviction",
                "true"));
        assertThatThrownBy(() -> start(stores)).hasMessageContaining("+info");

        stores.put("idem.redis.await-replicas", "false");
        List<Long> waits = cluster.waitsPerMaster();
        try (Node node = start(stores)) {
            assertThat(node.bean(Shop.class).charge("key"))
                    .isEqualTo(node.bean(Shop.class).charge("key"));
        }
        assertThat(cluster.waitsPerMaster()).isEqualTo(waits);
    }

    @ParameterizedTest
    @CsvSource({"BOTH, LETTUCE", "REDIS, LETTUCE", "REDIS, JEDIS", "REDIS, REDISSON"})
    void aSlotMigrationUnderLoadGivesNoSecondEffect(Setup setup, RedisClient client) {
        Map<String, String> stores = on(cluster, setup, client);
        try (Node one = start(stores);
                Node other = start(stores);
                Load load = new Load(one, other)) {
            load.awaitAnswers(200);

            cluster.moveSlots(400);

            load.awaitAnswers(100);
            load.assertEachKeyRanOnce();
        }
    }

    static List<Supplier<RedisGroup>> groups() {
        return List.of(RedisSentinel::start, RedisCluster::start);
    }

    @ParameterizedTest
    @MethodSource("groups")
    void beforeATableAFailoverUnderLoadRefusesNoCallAndGivesNoSecondEffect(Supplier<RedisGroup> servers) {
        try (RedisGroup group = servers.get()) {
            Map<String, String> stores = on(group, Setup.BOTH);
            stores.put("idem.redis.timeout", "1s");
            try (Node one = start(stores);
                    Node other = start(stores);
                    Load load = new Load(one, other)) {
                load.awaitAnswers(200);
                assertSpreadEvenly(group.keysPerMaster());

                group.failOver();

                long promoted = group.keysPerMaster().get(0);
                await("the use of the new master")
                        .atMost(Duration.ofMinutes(1))
                        .until(() -> group.keysPerMaster().get(0) > promoted + 30);
                load.assertEachKeyRanOnce();
            }
        }
    }

    private static void assertSpreadEvenly(List<Long> keysPerMaster) {
        long share = keysPerMaster.stream().mapToLong(keys -> keys).sum() / keysPerMaster.size();
        assertThat(keysPerMaster).allSatisfy(keys -> assertThat(keys).isGreaterThan(Math.max(share / 2, 20)));
    }

    private static Node start(Map<String, String> stores) {
        return Node.on(stores).withoutWeb().start(Shop.class);
    }

    private static Map<String, String> on(RedisGroup group, Setup setup, RedisClient client) {
        Map<String, String> stores = on(group, setup);
        stores.putAll(client.properties());
        return stores;
    }

    /** Spring Boot prefers the group's settings to the single server's. */
    private static Map<String, String> on(RedisGroup group, Setup setup) {
        Map<String, String> stores = new HashMap<>(setup.fresh());
        stores.putAll(group.properties());
        return stores;
    }
}

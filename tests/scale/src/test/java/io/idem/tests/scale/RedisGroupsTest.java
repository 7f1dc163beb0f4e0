package io.idem.tests.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.testservers.RedisCluster;
import io.idem.testservers.RedisGroup;
import io.idem.testservers.RedisSentinel;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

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

    @ParameterizedTest
    @EnumSource(names = {"BOTH", "REDIS"})
    void aSlotMigrationUnderLoadGivesNoSecondEffect(Setup setup) {
        Map<String, String> stores = on(cluster, setup);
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

    /** Spring Boot prefers the group's settings to the single server's. */
    private static Map<String, String> on(RedisGroup group, Setup setup) {
        Map<String, String> stores = new HashMap<>(setup.fresh());
        stores.putAll(group.properties());
        return stores;
    }
}

package io.idem.tests.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.testservers.RedisSentinel;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Under Sentinel, a master whose replica has gone looks just like one that has been replaced. */
class LostReplicaTest {

    @Test
    void aClientThatHasNotHeardOfASwitchRunsNothingOnTheOldMaster() {
        try (RedisSentinel group = RedisSentinel.start();
                Node node = start(group, RedisClient.JEDIS)) {
            group.switchOverUnheard();

            await().during(Duration.ofSeconds(8)).atMost(Duration.ofSeconds(20)).until(() -> !runs(node));

            assertThat(node.bean(Effects.class).total()).isOne();
        }
    }

    /** Without Sentinel's word, they would go on only after half a minute. */
    @ParameterizedTest
    @EnumSource
    void callsGoOnOnceSentinelSaysThatTheMasterStays(RedisClient client) {
        try (RedisSentinel group = RedisSentinel.start();
                Node node = start(group, client)) {
            group.stopReplica();

            assertThat(runs(node)).isFalse();
            await().atMost(Duration.ofSeconds(28)).until(() -> runs(node));
        }
    }

    private static boolean runs(Node node) {
        try {
            return !node.bean(Shop.class).charge(Keys.fresh()).isEmpty();
        } catch (StoreUnavailable e) {
            return false;
        }
    }

    private static Node start(RedisSentinel group, RedisClient client) {
        Node node = Node.on(Setup.REDIS)
                .with(group.properties())
                .with(client.properties())
                .with("idem.redis.timeout", "2s")
                .withoutWeb()
                .start(Shop.class);
        await().atMost(Duration.ofMinutes(1)).until(() -> runs(node));
        return node;
    }
}

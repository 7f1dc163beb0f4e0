package example;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyRecords;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.testservers.RedisCluster;
import io.idem.testservers.RedisGroup;
import io.idem.testservers.RedisSentinel;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.config.Config;
import org.redisson.spring.data.connection.RedissonConnectionFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** This application has no Lettuce. */
class RedisClientsTest {

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onASentinelsMasterAndAClusterEachWriteIsConfirmed(boolean jedis) {
        assertThat(ClassUtils.isPresent("io.lettuce.core.RedisClient", null)).isFalse();
        for (Supplier<RedisGroup> servers : List.<Supplier<RedisGroup>>of(RedisSentinel::start, RedisCluster::start)) {
            try (RedisGroup group = servers.get();
                    Node node = Node.on(Setup.REDIS)
                            .with(group.properties())
                            .start(jedis ? new Class<?>[] {Shop.class} : new Class<?>[] {Shop.class, Redisson.class})) {
                Shop.assertWorks(node);
                assertThat(node.bean(IdempotencyRecords.class).findAll("callback", "absent"))
                        .isEmpty();
                assertThat(node.bean(RedisConnectionFactory.class).getClass().getSimpleName())
                        .startsWith(jedis ? "Jedis" : "Redisson");
            }
        }
    }

    static class Redisson {

        @Bean
        RedissonConnectionFactory redisConnectionFactory(Environment settings) {
            Config config = new Config();
            String cluster = settings.getProperty("spring.data.redis.cluster.nodes");
            if (cluster != null) {
                config.useClusterServers().addNodeAddress("redis://" + cluster.split(",", 2)[0]);
            } else {
                config.useSentinelServers()
                        .setMasterName(settings.getProperty("spring.data.redis.sentinel.master"))
                        .addSentinelAddress("redis://" + settings.getProperty("spring.data.redis.sentinel.nodes"))
                        .setCheckSentinelsList(false);
            }
            return new RedissonConnectionFactory(config);
        }
    }
}

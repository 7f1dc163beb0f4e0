package io.idem.tests.scale;

import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.redisson.config.Config;
import org.redisson.spring.data.connection.RedissonConnectionFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** The clients that an application may reach Redis through. */
enum RedisClient {
    LETTUCE,
    JEDIS,
    REDISSON;

    Map<String, String> properties() {
        return switch (this) {
            case LETTUCE -> Map.of();
            case JEDIS ->
                Map.of("spring.data.redis.client-type", "jedis", "spring.data.redis.jedis.pool.max-active", "64");
            case REDISSON -> Map.of("spring.main.sources", Redisson.class.getName());
        };
    }

    /** What Redisson's starter makes of Spring Boot's settings. */
    static class Redisson {

        @Bean
        RedissonConnectionFactory redisConnectionFactory(Environment environment) {
            Function<String, String> setting = name -> environment.getProperty("spring.data.redis." + name);
            Function<String, String[]> addresses =
                    name -> Stream.of(setting.apply(name).split(",", -1))
                            .map("redis://"::concat)
                            .toArray(String[]::new);
            Config config =
                    new Config().setLazyInitialization(true).setNettyThreads(2).setThreads(2);
            if (setting.apply("cluster.nodes") != null) {
                config.useClusterServers()
                        .addNodeAddress(addresses.apply("cluster.nodes"))
                        .setScanInterval(1000)
                        .setMasterConnectionMinimumIdleSize(1)
                        .setSlaveConnectionMinimumIdleSize(1);
            } else if (setting.apply("sentinel.nodes") != null) {
                config.useSentinelServers()
                        .setMasterName(setting.apply("sentinel.master"))
                        .addSentinelAddress(addresses.apply("sentinel.nodes"))
                        .setCheckSentinelsList(false)
                        .setMasterConnectionMinimumIdleSize(1)
                        .setSlaveConnectionMinimumIdleSize(1);
            } else {
                config.useSingleServer()
                        .setAddress("redis://" + setting.apply("host") + ":" + setting.apply("port"))
                        .setConnectionMinimumIdleSize(1);
            }
            return new RedissonConnectionFactory(config);
        }
    }
}

package io.idem.redis;

import io.idem.IdempotencySetupException;
import io.idem.internal.config.Durations;
import io.idem.internal.store.RecordCache;
import io.idem.spi.IdempotencyStore;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.time.Duration;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Keeps records in the application's Redis. */
@AutoConfiguration(afterName = "io.idem.jdbc.JdbcStoreAutoConfiguration")
@ConditionalOnBooleanProperty(name = "idem.enabled", matchIfMissing = true)
@ConditionalOnBooleanProperty(name = "idem.redis.enabled", matchIfMissing = true)
@ConditionalOnBooleanProperty(name = "idem.memory.enabled", havingValue = false, matchIfMissing = true)
@EnableConfigurationProperties(RedisStoreProperties.class)
public final class RedisStoreAutoConfiguration {

    private static final Pattern MEMORY_LIMIT = Pattern.compile("(?m)^maxmemory:[1-9]");
    private static final Pattern POLICY = Pattern.compile("(?m)^maxmemory_policy:(\\S+)");

    @Bean
    @ConditionalOnMissingBean(RecordCache.class)
    RedisStore idemRedis(
            RedisStoreProperties properties,
            ObjectProvider<RedisConnectionFactory> factories,
            ListableBeanFactory beans)
            throws InterruptedException {
        if (!(factories.getIfUnique() instanceof LettuceConnectionFactory factory)) {
            throw new IdempotencySetupException(
                    "idem-starter-redis needs the application's only or primary RedisConnectionFactory to be Lettuce's.",
                    "Use Lettuce, which is Spring Boot's default, or set idem.redis.enabled=false.");
        }
        boolean alone = beans.getBeanNamesForType(IdempotencyStore.class, true, false).length == 1;
        Duration timeout = Durations.positive(
                "idem.redis.timeout", Objects.requireNonNullElse(properties.timeout(), alone ? "2s" : "250ms"));
        Duration copyTtl = Durations.positive("idem.redis.cache-ttl", properties.cacheTtl());
        Connector connector = new Connector(
                () -> Link.open(factory.getRequiredNativeClient()),
                link -> check(link, timeout, alone && !properties.allowEviction()),
                timeout);
        connector.start();
        return new RedisStore(new Commands(connector, timeout), properties.keyPrefix(), copyTtl);
    }

    /** Every master must answer in time, or calls would go back to waiting for one that does not. */
    private static void check(Link link, Duration timeout, boolean mustKeepKeys) {
        for (RedisClusterAsyncCommands<byte[], byte[]> master : link.masters()) {
            if (!mustKeepKeys) {
                Commands.await(master.ping(), timeout);
                continue;
            }
            // INFO, because hosted servers forbid CONFIG.
            String memory = Commands.await(master.info("memory"), timeout);
            Matcher policy = POLICY.matcher(memory);
            if (MEMORY_LIMIT.matcher(memory).find()
                    && policy.find()
                    && !policy.group(1).equals("noeviction")) {
                throw new IdempotencySetupException(
                        "Redis is idem's only store, and its maxmemory-policy " + policy.group(1)
                                + " may evict records. Their calls would then run again.",
                        "Set maxmemory-policy to noeviction, add idem-starter-jdbc, or accept the risk with"
                                + " idem.redis.allow-eviction=true.");
            }
        }
    }
}

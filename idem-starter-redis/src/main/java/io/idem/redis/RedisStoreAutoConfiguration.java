package io.idem.redis;

import io.idem.IdempotencySetupException;
import io.idem.internal.config.Daemons;
import io.idem.internal.config.Durations;
import io.idem.internal.store.RecordCache;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoreException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Keeps records in the application's Redis. */
@AutoConfiguration(afterName = {"io.idem.jdbc.JdbcStoreAutoConfiguration", "io.idem.r2dbc.R2dbcStoreAutoConfiguration"})
@ConditionalOnBooleanProperty(name = "idem.enabled", matchIfMissing = true)
@ConditionalOnBooleanProperty(name = "idem.redis.enabled", matchIfMissing = true)
@ConditionalOnBooleanProperty(name = "idem.memory.enabled", havingValue = false, matchIfMissing = true)
@EnableConfigurationProperties(RedisStoreProperties.class)
public final class RedisStoreAutoConfiguration {

    /** Errors with which a server says that it is not ready yet. */
    private static final String NOT_READY = "LOADING|BUSY|CLUSTERDOWN|MASTERDOWN|TRYAGAIN";

    /** Errors of a server that works, but takes no writes for now. Before a table, calls go on without it. */
    private static final String NO_WRITES = "OOM|READONLY|NOREPLICAS|MISCONF";

    @Bean
    @ConditionalOnMissingBean(RecordCache.class)
    RedisStore idemRedis(
            RedisStoreProperties properties,
            ObjectProvider<RedisConnectionFactory> factories,
            ListableBeanFactory beans) {
        RedisConnectionFactory factory = factories.getIfUnique();
        if (factory == null) {
            throw new IdempotencySetupException(
                    "idem-starter-redis has found no RedisConnectionFactory, or several and no primary one.",
                    "Mark one with @Primary, or set idem.redis.enabled=false.");
        }
        boolean alone = beans.getBeanNamesForType(IdempotencyStore.class, true, false).length == 1;
        Duration timeout = Durations.positive(
                "idem.redis.timeout", Objects.requireNonNullElse(properties.timeout(), alone ? "2s" : "250ms"));
        Duration copyTtl = Durations.positive("idem.redis.cache-ttl", properties.cacheTtl());
        Supplier<Link> opener = factory instanceof LettuceConnectionFactory
                ? () -> LettuceLink.open(factory, timeout)
                : () -> new PooledLink(factory, properties.keyPrefix(), timeout);
        Replication replication = new Replication();
        Connector connector = new Connector(opener, new Inspection(alone, properties, replication, factory), timeout);
        RedisStore store = new RedisStore(new Commands(connector, replication), properties.keyPrefix(), copyTtl, alone);
        Throwable failure = connector.start();
        try {
            if (failure == null) {
                store.rehearse();
            }
        } catch (StoreException e) {
            failure = e;
        }
        if (failure != null) {
            stopIfRefused(failure, alone, store);
            connector.report(failure);
        } else if (alone) {
            // Now, while a new application has few keys. After a failure, the first listing does it.
            var unused = CompletableFuture.runAsync(
                    store::buildIndex, new SimpleAsyncTaskExecutor(Daemons.named("idem-redis-index-")));
        }
        return store;
    }

    /** An absent server does not stop the application's start. One that would refuse every call does. */
    private static void stopIfRefused(Throwable failure, boolean alone, RedisStore store) {
        String refusal = Replies.refusalIn(failure);
        if (failure instanceof IdempotencySetupException unsafe) {
            store.close();
            throw unsafe;
        }
        if (refusal != null && !Replies.isRefusal(failure, alone ? NOT_READY : NOT_READY + "|" + NO_WRITES)) {
            store.close();
            throw new IdempotencySetupException(
                    "Redis refuses idem: " + refusal,
                    "Give idem a master with free memory, and a user that may run EVAL, EVALSHA, GET, SET, DEL, PEXPIRE,"
                            + " PTTL, SADD, SREM, SSCAN, ZADD, ZREM, ZSCORE, ZRANGEBYSCORE, TIME, SCAN, PING and WAIT on"
                            + " the keys under idem.redis.key-prefix.",
                    failure);
        }
    }
}

package io.idem.redis;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Settings under {@code idem.redis}.
 *
 * @param enabled Whether Redis is used: before the table if there is one, else alone.
 * @param keyPrefix Start of every key.
 * @param cacheTtl How long Redis keeps a copy of a result that is in the table. A copy never outlives its record.
 * @param timeout Time-out of idem's own commands. Defaults to 250ms before a table, and 2s alone.
 * @param allowEviction Whether to use Redis alone although it may evict keys. An evicted record's call can run again.
 * @param awaitReplicas Whether, with Redis alone, a replica must confirm each write. Without that, a failover can run a call again.
 */
@ConfigurationProperties("idem.redis")
public record RedisStoreProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("idem:") String keyPrefix,
        @DefaultValue("1h") String cacheTtl,
        @Nullable String timeout,
        @DefaultValue("false") boolean allowEviction,
        @DefaultValue("true") boolean awaitReplicas) {}

package io.idem.redis;

import io.idem.IdempotencySetupException;
import io.idem.spi.StoreException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConnection;

/**
 * What a Redis must show before idem uses it, and for as long as it does.
 *
 * @param alone whether it is the only store, so that it must lose no record
 */
record Inspection(
        boolean alone, RedisStoreProperties settings, Replication replication, RedisConnectionFactory factory) {

    private static final Pattern NO_LIMIT = Pattern.compile("(?m)^maxmemory:0\\s*$");
    private static final Pattern POLICY = Pattern.compile("(?m)^maxmemory_policy:(\\S+)");
    private static final String OTHER_WAYS =
            " add idem-starter-jdbc, or accept the risk with idem.redis.allow-eviction=true.";

    /** Every master must answer in time, or calls would go back to waiting for one that does not. */
    void check(Link link) {
        if (!alone) {
            link.masters().forEach(Link.Master::ping);
            return;
        }
        // First, because it may take long, and what the masters say must be fresh.
        Set<String> settled = replication.needsSentinelsWord() ? settledMasters() : null;
        Map<Link.Master, String> infos = new LinkedHashMap<>();
        List<Link.Master> masters = link.masters();
        boolean mayFailOver = settings.awaitReplicas() && (link.hasSentinel() || masters.size() > 1);
        masters.forEach(master -> infos.put(master, infoOf(master, mayFailOver)));
        if (!settings.allowEviction()) {
            infos.values().forEach(Inspection::requireNoEviction);
        }
        if (settings.awaitReplicas()) {
            replication.observe(infos, link.hasSentinel(), settled);
        }
    }

    /** The run ids of the masters that Sentinel names and is not replacing. Null if it does not say. */
    private @Nullable Set<String> settledMasters() {
        try (RedisSentinelConnection sentinel = factory.getSentinelConnection()) {
            return sentinel.masters().stream()
                    .filter(master -> !String.valueOf(master.get("flags")).contains("failover_in_progress"))
                    .map(master -> String.valueOf(master.get("runid")))
                    .collect(Collectors.toSet());
        } catch (IOException | RuntimeException e) {
            LoggerFactory.getLogger(Inspection.class).debug("Sentinel does not list its masters", e);
            return null;
        }
    }

    /** Not {@code CONFIG}, which hosted servers forbid. */
    private String infoOf(Link.Master master, boolean mayFailOver) {
        try {
            return master.info();
        } catch (StoreException e) {
            if (!Replies.isRefusal(e, "NOPERM|ERR")) {
                throw e;
            }
            if (settings.allowEviction() && !mayFailOver) {
                return "";
            }
            throw new IdempotencySetupException(
                    "Redis is idem's only store, and refuses INFO, which tells whether it evicts records and has"
                            + " replicas: " + Replies.refusalIn(e),
                    "Allow the command (+info in an ACL)," + (mayFailOver ? " or add idem-starter-jdbc." : OTHER_WAYS),
                    e);
        }
    }

    private static void requireNoEviction(String info) {
        Matcher policy = POLICY.matcher(info);
        if (!policy.find()) {
            throw new IdempotencySetupException(
                    "Redis is idem's only store, and its INFO does not say whether it evicts records. The call of an evicted record would run again.",
                    "Ask your provider whether Redis evicts keys. If Redis does not, say so with idem.redis.allow-eviction=true. Or"
                            + " add idem-starter-jdbc.");
        }
        if (!policy.group(1).equals("noeviction") && !NO_LIMIT.matcher(info).find()) {
            throw new IdempotencySetupException(
                    "Redis is idem's only store, and its maxmemory-policy " + policy.group(1)
                            + " may evict records. The call of an evicted record would run again.",
                    "Set maxmemory-policy to noeviction," + OTHER_WAYS);
        }
    }
}

package io.idem.redis;

import io.idem.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** Knows how many replicas must have a write before idem relies on it. */
final class Replication {

    /** Longer than Sentinels need to agree on a replica that one of them has promoted. */
    private static final Duration ANNOUNCEMENT = Duration.ofSeconds(5);

    /** Longer than Sentinel needs to make the old master a replica. */
    private static final Duration DEMOTION = Duration.ofSeconds(30);

    private static final Pattern REPLICA = Pattern.compile("(?m)^slave\\d+:.*state=online.*lag=(\\d+)");
    private static final Pattern RUN_ID = Pattern.compile("(?m)^run_id:(\\w+)");

    /** In seconds. A replica reports once in each. */
    private static final int HEALTHY_LAG = 2;

    private record Needed(Link.Master master, int replicas) {}

    private volatile List<Needed> needed = List.of();

    private @Nullable String lastServer;

    /** The master before that one, to which a pooled connection may still lead. */
    private @Nullable String replaced;

    private long replacedAt;

    /** A node that starts during a failover has not seen the replica that is gone, but Sentinel is there for one. */
    private int lastReplicas = 1;

    /** When the master was first seen with fewer. */
    private @Nullable Long shortSince;

    /** How long a {@code WAIT} may take, in milliseconds, so that its answer comes within the time-out. */
    static long patienceWithin(Duration timeout) {
        return Math.max(1, timeout.toMillis() / 2);
    }

    static String runIdIn(String info) {
        return RUN_ID.matcher(info).results().map(id -> id.group(1)).findFirst().orElse("");
    }

    int replicasFor(byte[] key) {
        List<Needed> masters = needed;
        int slot = masters.size() > 1 ? ClusterSlotHashUtil.calculateSlot(key) : 0;
        for (Needed each : masters) {
            if (masters.size() == 1 || each.master().holds(slot)) {
                return each.replicas();
            }
        }
        return 0;
    }

    /** Whether the master has lacked a replica for so long that Sentinel must know if that was promoted. */
    synchronized boolean needsSentinelsWord() {
        return shortSince != null && System.nanoTime() - shortSince >= ANNOUNCEMENT.toNanos();
    }

    /**
     * Takes each master's {@code INFO}. Throws while one of them may have been replaced.
     *
     * @param settled the run ids of Sentinel's masters, if it has been asked and has answered
     */
    synchronized void observe(Map<Link.Master, String> infos, boolean sentinel, @Nullable Set<String> settled) {
        List<Needed> next = new ArrayList<>();
        infos.forEach((master, info) -> {
            // A client that follows redirections by itself would go on asking the old master, which has no replicas.
            if (info.contains("role:slave") && (sentinel || info.contains("cluster_enabled:1"))) {
                throw replaced();
            }
            List<Long> lags = REPLICA.matcher(info)
                    .results()
                    .map(lag -> Long.valueOf(lag.group(1)))
                    .toList();
            int any = Math.min(1, lags.size());
            // Sentinel promotes a replica behind the master's back, and the others go on confirming for a while.
            int all = Math.max(
                    any, (int) lags.stream().filter(lag -> lag <= HEALTHY_LAG).count());
            if (sentinel) {
                awaitAnnouncement(info, all, settled);
            }
            next.add(new Needed(master, sentinel ? all : any));
        });
        needed = List.copyOf(next);
    }

    /** A replica that has left may be the new master. A client's pool can hear of that late, so Sentinel itself must deny it. */
    private void awaitAnnouncement(String info, int replicas, @Nullable Set<String> settled) {
        String server = runIdIn(info);
        long now = System.nanoTime();
        lastServer = Objects.requireNonNullElse(lastServer, server);
        if (server.equals(replaced) && now - replacedAt < DEMOTION.toNanos()) {
            throw replaced();
        }
        if (server.equals(lastServer) && replicas < lastReplicas) {
            long since = Objects.requireNonNullElse(shortSince, now);
            shortSince = since;
            if (settled != null ? !settled.contains(server) : now - since < DEMOTION.toNanos()) {
                throw StoreException.notApplied("The master lacks a replica, which Sentinel may be promoting", null);
            }
        }
        if (!server.equals(lastServer)) {
            replaced = lastServer;
            replacedAt = now;
        }
        shortSince = null;
        lastServer = server;
        lastReplicas = replicas;
    }

    private static StoreException replaced() {
        return StoreException.notApplied("The server is no longer the master", null);
    }
}

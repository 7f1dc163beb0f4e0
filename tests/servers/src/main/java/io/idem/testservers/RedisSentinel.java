package io.idem.testservers;

import java.util.List;
import java.util.Map;

/** A master, its replica, and a Sentinel that watches them. */
public final class RedisSentinel implements RedisGroup {

    private static final String NAME = "tests";

    private final RedisNode master = RedisNode.holdingKeys("");
    private final RedisNode replica = RedisNode.holdingKeys("replicaof " + Ports.LOOPBACK + " " + master.port());
    private final RedisNode sentinel;
    private volatile RedisNode current = master;

    private RedisSentinel() {
        // The Sentinel learns of replicas from the master, and asks only every ten seconds.
        RedisNode.await("the replica", replica::followsAMaster);
        String settings = "sentinel monitor %s %s %s 1".formatted(NAME, Ports.LOOPBACK, master.port());
        sentinel = new RedisNode("+slave", settings, "--sentinel");
    }

    public static RedisSentinel start() {
        return new RedisSentinel();
    }

    @Override
    public Map<String, String> properties() {
        return Map.of(
                "spring.data.redis.sentinel.master", NAME, "spring.data.redis.sentinel.nodes", sentinel.address());
    }

    @Override
    public void failOver() {
        // Only now, so that a busy machine causes no failover of its own.
        sentinel.command("SENTINEL", "SET", NAME, "down-after-milliseconds", "1500", "failover-timeout", "5000");
        master.server.kill();
        awaitPromotion();
    }

    @Override
    public void switchOver() {
        awaitLookAtReplica();
        sentinel.command("SENTINEL", "FAILOVER", NAME);
        awaitPromotion();
    }

    /** A switch that clients do not hear of. The old master stays one. */
    public void switchOverUnheard() {
        awaitLookAtReplica();
        sentinel.command("ACL", "SETUSER", "default", "resetchannels", "-sentinel|get-master-addr-by-name");
        master.command("ACL", "SETUSER", "default", "-slaveof", "-replicaof");
        sentinel.command("SENTINEL", "FAILOVER", NAME);
        RedisNode.await(
                "the failover", () -> master.command("INFO", "replication").contains("connected_slaves:0"));
    }

    public void stopReplica() {
        replica.server.kill();
    }

    private void awaitLookAtReplica() {
        RedisNode.await(
                "the Sentinel's look at the replica",
                () -> sentinel.command("SENTINEL", "REPLICAS", NAME).contains("master-link-status\nok"));
    }

    /** The ports of the replica and the master. */
    public List<Integer> ports() {
        return List.of(replica.server.port(), master.server.port());
    }

    private void awaitPromotion() {
        RedisNode.await(
                "the failover",
                () -> sentinel.command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME)
                        .endsWith(replica.port()));
        current = replica;
    }

    @Override
    public List<Long> keysPerMaster() {
        return List.of(current.keys());
    }

    @Override
    public void close() {
        List.of(sentinel, replica, master).forEach(node -> node.server.close());
    }
}

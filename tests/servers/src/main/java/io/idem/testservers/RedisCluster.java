package io.idem.testservers;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Three masters, each with a third of the slots and a replica. */
public final class RedisCluster implements RedisGroup {

    private static final int MASTERS = 3;
    private static final int SLOTS = 16_384;

    private final List<RedisNode> masters = startNodes();
    private final List<RedisNode> replicas = startNodes();

    private int switches;

    private RedisCluster() {
        RedisNode first = masters.get(0);
        String busPort =
                first.command("CONFIG", "GET", "cluster-port").lines().toList().get(1);
        for (int i = 0; i < MASTERS; i++) {
            String from = String.valueOf(SLOTS * i / MASTERS);
            String to = String.valueOf(SLOTS * (i + 1) / MASTERS - 1);
            masters.get(i).command("CLUSTER", "ADDSLOTSRANGE", from, to);
            masters.get(i).command("CLUSTER", "SET-CONFIG-EPOCH", String.valueOf(i + 1));
        }
        nodes().skip(1).forEach(node -> node.command("CLUSTER", "MEET", Ports.LOOPBACK, first.port(), busPort));
        for (int i = 0; i < MASTERS; i++) {
            RedisNode replica = replicas.get(i);
            String master = id(masters.get(i));
            RedisNode.await(
                    "the meeting", () -> replica.command("CLUSTER", "NODES").contains(master));
            replica.command("CLUSTER", "REPLICATE", master);
        }
        RedisNode.await("the replicas", () -> replicas.stream().allMatch(RedisNode::followsAMaster));
        RedisNode.await("the cluster", () -> nodes().allMatch(node -> isUp(node) && knownReplicas(node) == MASTERS));
    }

    public static RedisCluster start() {
        return new RedisCluster();
    }

    @Override
    public Map<String, String> properties() {
        return Map.of(
                "spring.data.redis.cluster.nodes",
                masters.stream().map(RedisNode::address).collect(joining(",")));
    }

    @Override
    public void failOver() {
        // Only now, so that a busy machine causes no failover of its own.
        setNodeTimeout("2000");
        masters.get(0).server.kill();
        masters.set(0, replicas.remove(0));
        RedisNode.await("the failover", () -> masters.get(0).isMaster() && nodes().allMatch(RedisCluster::isUp));
        setNodeTimeout("15000");
    }

    @Override
    public void switchOver() {
        // Each master in turn, since a cluster votes on one only every half minute.
        int turn = switches++ % MASTERS;
        RedisNode promoted = replicas.get(turn);
        promoted.command("CLUSTER", "FAILOVER");
        RedisNode.await("the failover", promoted::isMaster);
        replicas.set(turn, masters.set(turn, promoted));
    }

    /** Moves slots, with their keys, from the second master to the third, as an operator would. */
    public void moveSlots(int count) {
        try (TempFolder folder = TempFolder.create("reshard")) {
            String program = Programs.find("redis-cli", "redis-tools").toString();
            String command = "--cluster reshard %s --cluster-from %s --cluster-to %s --cluster-slots %d --cluster-yes"
                    .formatted(masters.get(1).address(), id(masters.get(1)), id(masters.get(2)), count);
            ChildProcess.runToEnd(Arguments.join(List.of(program), command.split(" ", -1)), folder);
        }
    }

    public void addUser(String... nameAndRules) {
        nodes().forEach(node -> node.command(
                Arguments.join(List.of("ACL", "SETUSER"), nameAndRules).toArray(String[]::new)));
    }

    /** How many {@code WAIT}s each master has served. */
    public List<Long> waitsPerMaster() {
        return masters.stream()
                .map(node -> Pattern.compile("cmdstat_wait:calls=(\\d+)").matcher(node.command("INFO", "commandstats")))
                .map(calls -> calls.find() ? Long.parseLong(calls.group(1)) : 0L)
                .toList();
    }

    @Override
    public List<Long> keysPerMaster() {
        return masters.stream().map(RedisNode::keys).toList();
    }

    @Override
    public void close() {
        nodes().forEach(node -> node.server.close());
    }

    private Stream<RedisNode> nodes() {
        return Stream.concat(masters.stream(), replicas.stream());
    }

    private void setNodeTimeout(String millis) {
        nodes().forEach(node -> node.command("CONFIG", "SET", "cluster-node-timeout", millis));
    }

    private static List<RedisNode> startNodes() {
        return new CopyOnWriteArrayList<>(
                Stream.generate(() -> RedisNode.holdingKeys("cluster-enabled yes\ncluster-port " + Ports.free()))
                        .limit(MASTERS)
                        .toList());
    }

    private static String id(RedisNode node) {
        return node.command("CLUSTER", "MYID");
    }

    private static boolean isUp(RedisNode node) {
        return node.command("CLUSTER", "INFO").contains("cluster_state:ok");
    }

    private static long knownReplicas(RedisNode node) {
        return node.command("CLUSTER", "NODES")
                .lines()
                .filter(line -> line.contains("slave"))
                .count();
    }
}

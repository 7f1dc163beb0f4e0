package io.idem.redis;

import static io.idem.internal.reflection.PrivateMember.LETTUCE_CONFIGURATION;
import static io.idem.internal.reflection.PrivateMember.LETTUCE_NODE_URI;

import io.idem.spi.StoreException;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * A connection of idem's own, made by the application's Lettuce client. The application's shared connection queues commands without bound
 * while Redis is away, and backs off for up to half a minute.
 */
final class LettuceLink implements Link {

    private final StatefulConnection<byte[], byte[]> connection;
    private final RedisClusterAsyncCommands<byte[], byte[]> commands;
    private final LettuceConnectionFactory factory;
    private final Duration timeout;
    private final Map<Object, LettuceServer> servers = new ConcurrentHashMap<>();
    private final AtomicBoolean slotsHaveMoved = new AtomicBoolean();

    private LettuceLink(
            StatefulConnection<byte[], byte[]> connection,
            RedisClusterAsyncCommands<byte[], byte[]> commands,
            LettuceConnectionFactory factory,
            Duration timeout) {
        this.connection = connection;
        this.commands = commands;
        this.factory = factory;
        this.timeout = timeout;
    }

    /** Blocks for as long as the client's own time-outs allow. */
    static Link open(RedisConnectionFactory any, Duration timeout) {
        LettuceConnectionFactory factory = (LettuceConnectionFactory) any;
        if (factory.getRequiredNativeClient() instanceof RedisClusterClient cluster) {
            // By default the client never reads the cluster's layout again, and would not learn of a failover.
            cluster.refreshPartitions();
            StatefulRedisClusterConnection<byte[], byte[]> connection = cluster.connect(ByteArrayCodec.INSTANCE);
            return new LettuceLink(connection, connection.async(), factory, timeout);
        }
        RedisClient client = (RedisClient) factory.getRequiredNativeClient();
        StatefulRedisConnection<byte[], byte[]> connection =
                LETTUCE_CONFIGURATION.read(factory) instanceof RedisStaticMasterReplicaConfiguration nodes
                        ? connectToMaster(client, factory, nodes, timeout)
                        : client.connect(ByteArrayCodec.INSTANCE);
        return new LettuceLink(connection, connection.async(), factory, timeout);
    }

    private static StatefulRedisConnection<byte[], byte[]> connectToMaster(
            RedisClient client,
            LettuceConnectionFactory factory,
            RedisStaticMasterReplicaConfiguration nodes,
            Duration timeout) {
        RuntimeException failure = StoreException.notApplied("None of the static nodes is a master", null);
        for (RedisStandaloneConfiguration node : nodes.getNodes()) {
            RedisURI uri = (RedisURI) LETTUCE_NODE_URI.invoke(factory, node.getHostName(), node.getPort());
            StatefulRedisConnection<byte[], byte[]> connection = null;
            try {
                connection = Replies.await(client.connectAsync(ByteArrayCodec.INSTANCE, uri), timeout.plusSeconds(1));
                if (Replies.await(connection.async().role(), timeout).get(0) instanceof byte[] role
                        && Arrays.equals(role, RecordFormat.utf8("master"))) {
                    return connection;
                }
            } catch (StoreException e) {
                failure = e;
            }
            if (connection != null) {
                var unused = connection.closeAsync();
            }
        }
        throw failure;
    }

    @Override
    public Reply eval(Call call, int replicas) {
        if (replicas == 0) {
            return new Reply(send(commands, call), 0);
        }
        LettuceServer server = serverOf(call.key());
        long breaks = server.breaks();
        List<Object> values;
        try {
            values = send(server.commands, call);
        } catch (StoreException e) {
            if (!Replies.isRefusal(e, "MOVED|ASK")) {
                throw e;
            }
            // The cluster's connection follows the redirection, through the same connection to that server.
            slotsHaveMoved.set(true);
            String address = String.valueOf(Replies.refusalIn(e)).split(" ", -1)[2];
            int colon = address.lastIndexOf(':');
            server = serverAt(address.substring(0, colon), Integer.parseInt(address.substring(colon + 1)));
            breaks = server.breaks();
            values = send(commands, call);
        }
        long confirmed = call.script().hasWritten(values) ? server.confirmations(replicas) : 0;
        // On a new connection, WAIT speaks of no write, and maybe of another server.
        return new Reply(values, server.breaks() == breaks ? confirmed : 0);
    }

    @Override
    public boolean sendWithoutWaiting(Call call) {
        start(commands, call).whenComplete((reply, failure) -> {
            if (failure != null && Replies.isRefusal(failure, "NOSCRIPT")) {
                var unused = start(commands, call.withText());
            }
        });
        return true;
    }

    private List<Object> send(RedisClusterAsyncCommands<byte[], byte[]> to, Call call) {
        return Replies.await(start(to, call), timeout);
    }

    private static RedisFuture<List<Object>> start(RedisClusterAsyncCommands<byte[], byte[]> to, Call call) {
        return call.byDigest()
                ? to.evalsha(call.script().sha1, ScriptOutputType.MULTI, call.keys(), call.arguments())
                : to.eval(call.script().text, ScriptOutputType.MULTI, call.keys(), call.arguments());
    }

    private LettuceServer serverOf(byte[] key) {
        if (!(connection instanceof StatefulRedisClusterConnection<byte[], byte[]> cluster)) {
            return server(connection, commands);
        }
        RedisClusterNode node = cluster.getPartitions().getMasterBySlot(SlotHash.getSlot(key));
        if (node == null) {
            throw StoreException.notApplied("No master of the cluster has this key's slot", null);
        }
        return serverAt(node.getUri().getHost(), node.getUri().getPort());
    }

    private LettuceServer serverAt(String host, int port) {
        var cluster = (StatefulRedisClusterConnection<byte[], byte[]>) connection;
        // A copy, because the client keeps this future for others, and a time-out cancels it.
        var node = Replies.await(cluster.getConnectionAsync(host, port).copy(), timeout);
        return server(node, node.async());
    }

    private LettuceServer server(
            StatefulConnection<byte[], byte[]> own, RedisClusterAsyncCommands<byte[], byte[]> itsCommands) {
        return servers.computeIfAbsent(own, key -> new LettuceServer(own, itsCommands, timeout));
    }

    @Override
    public List<Master> masters() {
        if (!(connection instanceof StatefulRedisClusterConnection<byte[], byte[]> cluster)) {
            return List.of(server(connection, commands).holding(slot -> true));
        }
        if (slotsHaveMoved.getAndSet(false)) {
            var unused = ((RedisClusterClient) factory.getRequiredNativeClient()).refreshPartitionsAsync();
        }
        return cluster.getPartitions().stream()
                .filter(node -> node.is(RedisClusterNode.NodeFlag.UPSTREAM) && !node.hasNoSlots())
                .map(node -> serverAt(node.getUri().getHost(), node.getUri().getPort())
                        .holding(node::hasSlot))
                .toList();
    }

    @Override
    public boolean hasSentinel() {
        return factory.isRedisSentinelAware();
    }

    @Override
    public boolean isCluster() {
        return connection instanceof StatefulRedisClusterConnection;
    }

    @Override
    public void close() {
        var unused = connection.closeAsync();
    }
}

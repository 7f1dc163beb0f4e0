package io.idem.redis;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisRedirectionException;

/** A confirmed write through Jedis to a cluster, for which Spring Data has no pipeline. */
final class JedisClusterWrites {

    private JedisClusterWrites() {}

    static Link.Reply confirmed(RedisConnection spring, Link.Call call, int replicas, long millis) {
        UnifiedJedis cluster = (UnifiedJedis) spring.getNativeConnection();
        int slot = ClusterSlotHashUtil.calculateSlot(call.key());
        try (Connection connection = (Connection) invoke(cluster, "getConnectionFromSlot", slot)) {
            return send(connection, call, replicas, millis);
        } catch (JedisRedirectionException moved) {
            // Any command of its own makes the client learn where the slot is now.
            cluster.exists(call.key());
            Map<?, ?> pools = (Map<?, ?>) invoke(cluster, "getClusterNodes");
            if (!(pools.get(moved.getTargetNode().toString()) instanceof ConnectionPool pool)) {
                throw moved;
            }
            try (Connection connection = pool.getResource()) {
                connection.executeCommand(Protocol.Command.ASKING);
                return send(connection, call, replicas, millis);
            }
        } catch (JedisConnectionException maybeReplaced) {
            cluster.exists(call.key());
            throw maybeReplaced;
        }
    }

    private static Link.Reply send(Connection connection, Link.Call call, int replicas, long millis) {
        connection.sendCommand(call.byDigest() ? Protocol.Command.EVALSHA : Protocol.Command.EVAL, call.words());
        List<Object> values = PooledLink.valuesOf(connection.getOne());
        connection.sendCommand(Protocol.Command.WAIT, RecordFormat.digits(replicas), RecordFormat.digits(millis));
        return new Link.Reply(values, connection.getMany(1).get(0) instanceof Long confirmed ? confirmed : 0);
    }

    /** {@code JedisCluster} and its successor both have these methods, but no type in common that declares them. */
    private static Object invoke(UnifiedJedis cluster, String name, Object... arguments) {
        Method method = ClassUtils.getMethod(cluster.getClass(), name, (Class<?>[]) null);
        return Objects.requireNonNull(ReflectionUtils.invokeMethod(method, cluster, arguments));
    }
}

package io.idem.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.redisson.api.BatchOptions;
import org.redisson.api.RBatch;
import org.redisson.api.RScript;
import org.redisson.api.RScriptAsync;
import org.redisson.api.RedissonClient;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisConnection;

/** A confirmed write through Redisson, whose batches end in {@code WAIT}. */
final class RedissonWrites {

    /** Redisson 4 has renamed it. */
    private static final RScript.ReturnType LIST = Stream.of(RScript.ReturnType.values())
            .filter(type -> type.name().matches("MULTI|LIST"))
            .findFirst()
            .orElseThrow();

    /** A batch is routed by a text, and idem's keys are bytes. These texts have the slots of their indexes. */
    private static final String[] TEXT_IN_SLOT = new String[ClusterSlotHashUtil.SLOT_COUNT];

    static {
        for (int number = 0, missing = TEXT_IN_SLOT.length; missing > 0; number++) {
            int slot = ClusterSlotHashUtil.calculateSlot(Integer.toString(number));
            missing -= TEXT_IN_SLOT[slot] == null ? 1 : 0;
            TEXT_IN_SLOT[slot] = Integer.toString(number);
        }
    }

    private RedissonWrites() {}

    static boolean hasSentinel(Object client) {
        return ((RedissonClient) client).getConfig().isSentinelConfig();
    }

    static Link.Reply confirmed(RedisConnection connection, Link.Call call, int replicas, long millis) {
        RBatch batch = ((RedissonClient) connection.getNativeConnection())
                .createBatch(BatchOptions.defaults().sync(replicas, Duration.ofMillis(millis)));
        RScriptAsync scripts = batch.getScript(org.redisson.client.codec.ByteArrayCodec.INSTANCE);
        String route = TEXT_IN_SLOT[ClusterSlotHashUtil.calculateSlot(call.key())];
        List<Object> keys = List.of((Object[]) call.keys());
        Object[] arguments = call.arguments();
        Future<Object> reply = call.byDigest()
                ? scripts.evalShaAsync(route, RScript.Mode.READ_WRITE, call.script().sha1, LIST, keys, arguments)
                : scripts.evalAsync(route, RScript.Mode.READ_WRITE, call.script().text, LIST, keys, arguments);
        int confirmed = batch.execute().getSyncedSlaves();
        return new Link.Reply(PooledLink.valuesOf(Replies.await(reply, Duration.ofMillis(millis))), confirmed);
    }
}

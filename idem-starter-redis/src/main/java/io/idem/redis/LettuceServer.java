package io.idem.redis;

import io.idem.spi.StoreException;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntPredicate;

/** Lettuce's connection to one server, which all calls share. */
final class LettuceServer {

    final RedisClusterAsyncCommands<byte[], byte[]> commands;
    private final Duration timeout;
    private final AtomicLong breaks = new AtomicLong();
    private final ReentrantLock waiting = new ReentrantLock();
    private final AtomicLong waitsSent = new AtomicLong();
    private long lastConfirmations;

    LettuceServer(
            StatefulConnection<byte[], byte[]> connection,
            RedisClusterAsyncCommands<byte[], byte[]> commands,
            Duration timeout) {
        this.commands = commands;
        this.timeout = timeout;
        connection.addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> handler) {
                breaks.incrementAndGet();
            }
        });
    }

    /** How often the connection has broken. Lettuce opens it again by itself. */
    long breaks() {
        return breaks.get();
    }

    /**
     * How many replicas have all that was written here so far. A {@code WAIT} holds up the whole connection, so those
     * who come during one share the next.
     */
    long confirmations(int wanted) {
        long sentBefore = waitsSent.get();
        waiting.lock();
        try {
            if (waitsSent.get() == sentBefore) {
                waitsSent.incrementAndGet();
                lastConfirmations = 0;
                lastConfirmations = Replies.await(
                        commands.waitForReplication(wanted, Replication.patienceWithin(timeout)), timeout);
            }
            return lastConfirmations;
        } catch (StoreException e) {
            throw StoreException.unanswered("No replica has confirmed idem's write", e);
        } finally {
            waiting.unlock();
        }
    }

    Link.Master holding(IntPredicate slots) {
        return new Link.Master() {
            @Override
            public boolean holds(int slot) {
                return slots.test(slot);
            }

            @Override
            public void ping() {
                Replies.await(commands.ping(), timeout);
            }

            @Override
            public String info() {
                return Replies.await(commands.info(), timeout);
            }

            @Override
            public Link.Page scan(String cursor, String pattern) {
                KeyScanCursor<byte[]> page = Replies.await(
                        commands.scan(
                                ScanCursor.of(cursor),
                                ScanArgs.Builder.matches(pattern).limit(1000)),
                        timeout);
                return new Link.Page(page.getCursor(), page.getKeys());
            }
        };
    }
}

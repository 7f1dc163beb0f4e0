package io.idem.redis;

import io.idem.internal.config.Daemons;
import io.idem.spi.StoreException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

/**
 * Any other client, such as Jedis or Redisson, through Spring Data's connections. Those block under the client's own
 * time-outs, so the commands are sent from idem's threads, and callers wait only for idem's.
 */
final class PooledLink implements Link {

    /** Sends a script and a {@code WAIT} on one connection, for which each client has its own means. */
    interface Confirmer {
        Reply eval(RedisConnection connection, Call call, int replicas, long millis);
    }

    private static final int THREADS = 64;

    /** With a hash tag in the prefix, no key leads to the other masters. */
    private static final int MAX_SAMPLES = 100_000;

    private final RedisConnectionFactory factory;
    private final String prefix;
    private final Duration timeout;
    private final Confirmer confirmer;
    private final boolean sentinel;
    private final boolean cluster;
    private final boolean redisson;

    /** The run id of the first master whose {@code INFO} was read through this link. */
    private volatile @Nullable String server;

    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS, THREADS, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), Daemons.named("idem-redis-command-"));

    /** Blocks for as long as the client's own time-outs allow. */
    PooledLink(RedisConnectionFactory factory, String prefix, Duration timeout) {
        this.factory = factory;
        this.prefix = prefix;
        this.timeout = timeout;
        threads.allowCoreThreadTimeOut(true);
        try (RedisConnection connection = factory.getConnection()) {
            Object client = connection.getNativeConnection();
            cluster = connection instanceof RedisClusterConnection;
            redisson = client.getClass().getName().startsWith("org.redisson.");
            if (redisson) {
                confirmer = RedissonWrites::confirmed;
                sentinel = RedissonWrites.hasSentinel(client);
            } else {
                confirmer = cluster ? JedisClusterWrites::confirmed : this::pipelined;
                sentinel = factory instanceof JedisConnectionFactory jedis && jedis.isRedisSentinelAware();
            }
        }
    }

    @Override
    public Reply eval(Call call, int replicas) {
        // Jedis's pool may keep a connection to the old master, which takes writes for some seconds more.
        boolean checksServer = sentinel && server != null && call.script().writes() && !redisson;
        return run(
                call.script() != Script.ASK,
                connection -> replicas == 0 && !checksServer
                        ? new Reply(send(connection, call), 0)
                        : confirmer.eval(connection, call, replicas, Replication.patienceWithin(timeout)));
    }

    private static List<Object> send(RedisConnection connection, Call call) {
        byte[][] words = call.words();
        byte[][] keyAndArguments = Arrays.copyOfRange(words, 2, words.length);
        return valuesOf(
                call.byDigest()
                        ? connection
                                .scriptingCommands()
                                .evalSha(call.script().sha1, ReturnType.MULTI, call.keys().length, keyAndArguments)
                        : connection
                                .scriptingCommands()
                                .eval(words[0], ReturnType.MULTI, call.keys().length, keyAndArguments));
    }

    private Reply pipelined(RedisConnection connection, Call call, int replicas, long millis) {
        connection.openPipeline();
        connection.execute(call.byDigest() ? "EVALSHA" : "EVAL", call.words());
        connection.execute("WAIT", RecordFormat.digits(replicas), RecordFormat.digits(millis));
        String expected = sentinel ? server : null;
        if (expected != null) {
            connection.execute("INFO", RecordFormat.utf8("server"));
        }
        List<Object> replies = connection.closePipeline();
        if (expected != null
                && !Replication.runIdIn(new String((byte[]) replies.get(2), StandardCharsets.UTF_8))
                        .equals(expected)) {
            throw StoreException.unanswered(
                    "The connection leads to another server", new IOException("Not the master"));
        }
        return new Reply(valuesOf(replies.get(0)), (Long) replies.get(1));
    }

    static List<Object> valuesOf(@Nullable Object reply) {
        return reply == null ? List.of() : List.copyOf((List<?>) reply);
    }

    @Override
    public boolean sendWithoutWaiting(Call call) {
        return false;
    }

    @Override
    public List<Master> masters() {
        List<IntPredicate> slots = run(
                false,
                connection -> connection instanceof RedisClusterConnection nodes
                        ? StreamSupport.stream(nodes.clusterGetNodes().spliterator(), false)
                                .filter(node -> node.isMaster()
                                        && !node.getSlotRange().getSlots().isEmpty())
                                .<IntPredicate>map(node -> node::servesSlot)
                                .toList()
                        : List.<IntPredicate>of(slot -> true));
        return slots.stream()
                .<Master>flatMap(held -> IntStream.range(0, MAX_SAMPLES)
                        .mapToObj(number -> RecordFormat.utf8(prefix + number))
                        .filter(key -> held.test(ClusterSlotHashUtil.calculateSlot(key)))
                        .findFirst()
                        .map(key -> new MasterOf(key, held))
                        .stream())
                .toList();
    }

    /** Asked through a script, which every client sends to its key's master. A plain command may go to a replica. */
    private final class MasterOf implements Master {

        private final byte[] key;
        private final IntPredicate slots;

        MasterOf(byte[] key, IntPredicate slots) {
            this.key = key;
            this.slots = slots;
        }

        @Override
        public boolean holds(int slot) {
            return slots.test(slot);
        }

        @Override
        public void ping() {
            ask("PING");
        }

        @Override
        public String info() {
            String info = new String(ask("INFO").get(0), StandardCharsets.UTF_8);
            String answering = Replication.runIdIn(info);
            server = Objects.requireNonNullElse(server, answering);
            // Otherwise the new master's lack of replicas would free the old one's writes from their confirmation.
            if (sentinel && !answering.equals(server)) {
                throw StoreException.notApplied("Sentinel has named another master", null);
            }
            return info;
        }

        @Override
        public Page scan(String cursor, String pattern) {
            return Page.of(ask("SCAN", cursor, "MATCH", pattern, "COUNT", "1000"));
        }

        private List<byte[]> ask(String... words) {
            byte[][] arguments = Stream.of(words).map(RecordFormat::utf8).toArray(byte[][]::new);
            return eval(new Call(Script.ASK, false, new byte[][] {key}, arguments), 0).values().stream()
                    .map(byte[].class::cast)
                    .toList();
        }
    }

    /**
     * @param interrupt whether a time-out does that, which keeps Redisson from sending the command later. Not for the first
     *     commands: a lazy Redisson that is interrupted while it connects never connects
     */
    private <T> T run(boolean interrupt, Function<RedisConnection, T> command) {
        Supplier<T> task = () -> {
            try (RedisConnection connection = factory.getConnection()) {
                return command.apply(connection);
            }
        };
        return Replies.await(
                interrupt ? threads.submit(task::get) : CompletableFuture.supplyAsync(task, threads), timeout);
    }

    @Override
    public boolean hasSentinel() {
        return sentinel;
    }

    @Override
    public boolean isCluster() {
        return cluster;
    }

    @Override
    public void close() {
        threads.shutdown();
    }
}

package io.idem.redis;

import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Names the records that are not done, so that those in doubt are found without reading every key. An entry is a record's
 * key and its first owner. No later claim has both, so an entry whose record has ended can be removed at any time.
 */
final class RunningIndex {

    /** Each node writes to one of them, which spreads them over a cluster. */
    private static final int SETS = 16;

    private static final Pattern KEY = Pattern.compile("running:(\\d+|built)\\z");
    private static final int OWNER_LENGTH = 16;
    private static final int MOST_REMOVED_AT_ONCE = 100;
    private static final byte[] NONE = {};

    private final Commands redis;
    private final String prefix;
    private final byte[] own;

    /** Has a member once the records from before the index are in it. */
    private final byte[] built;

    /** Entries that go with the next one that is added. */
    private final Queue<byte[]> ended = new ConcurrentLinkedQueue<>();

    /** A proxy before a cluster looks like one server, until it refuses a script with two keys. */
    private volatile boolean behindProxy;

    RunningIndex(Commands redis, String prefix) {
        this.redis = redis;
        this.prefix = prefix;
        this.own = set(ThreadLocalRandom.current().nextInt(SETS));
        this.built = set("built");
    }

    /** Runs a script that begins or ends a record, and whose first argument is the owner. */
    List<Object> eval(Script script, byte[] key, byte[]... arguments) {
        try {
            if (!behindProxy && !redis.connector.link().isCluster()) {
                return redis.eval(script, new byte[][] {key, own}, arguments);
            }
        } catch (StoreException e) {
            if (!Replies.isRefusal(e, "(ERR )?CROSSSLOT")) {
                throw e;
            }
            behindProxy = true;
        }
        List<Object> reply = redis.eval(script, key, arguments);
        if (script.hasWritten(reply) && script == Script.CLAIM) {
            addBeforeItRuns(key, arguments[0]);
        } else if (script.hasWritten(reply)) {
            ended.add(entry(key, arguments[0]));
        }
        return reply;
    }

    private void addBeforeItRuns(byte[] key, byte[] owner) {
        try {
            add(key, owner);
        } catch (StoreException e) {
            throw StoreException.unanswered("The claim is written, but not its entry in the index", e);
        }
    }

    void add(byte[] key, byte[] owner) {
        Stream<byte[]> removed =
                Stream.generate(ended::poll).limit(MOST_REMOVED_AT_ONCE).takeWhile(Objects::nonNull);
        redis.eval(
                Script.CHANGE_SET,
                own,
                Stream.concat(Stream.of(entry(key, owner)), removed).toArray(byte[][]::new));
    }

    /** Sends each kind of command, so that a server which would refuse one does so at the start. */
    void rehearse() {
        byte[] entry = entry(RecordFormat.utf8(prefix + "rehearsal"), new byte[OWNER_LENGTH]);
        redis.eval(Script.CHANGE_SET, own, entry);
        redis.eval(Script.READ_SET, own, RecordFormat.utf8("0"));
        redis.eval(Script.CHANGE_SET, own, NONE, entry);
    }

    /** That of an application with a longer prefix can have the length of a record's key. */
    static boolean isOneOfItsKeys(byte[] key) {
        return KEY.matcher(new String(key, StandardCharsets.ISO_8859_1)).find();
    }

    /** Runs the work that adds the older records, unless some node has. */
    synchronized void buildOnce(Runnable addAll) {
        if (members(built).findAny().isEmpty()) {
            addAll.run();
            redis.eval(Script.CHANGE_SET, built, RecordFormat.utf8("yes"));
        }
    }

    /** Reads the records that it names, and drops the entries for which there is none. */
    Stream<StoredRecord> read(Function<byte[], Optional<StoredRecord>> unlessDone) {
        return IntStream.range(0, SETS)
                .mapToObj(this::set)
                .flatMap(set -> members(set).flatMap(entry -> {
                    Optional<StoredRecord> record = unlessDone.apply(Arrays.copyOf(entry, entry.length - OWNER_LENGTH));
                    if (record.isEmpty()) {
                        redis.eval(Script.CHANGE_SET, set, NONE, entry);
                    }
                    return record.stream();
                }));
    }

    private Stream<byte[]> members(byte[] set) {
        return Link.Page.all(cursor -> Link.Page.of(redis.eval(Script.READ_SET, set, RecordFormat.utf8(cursor))));
    }

    private byte[] set(Object name) {
        return RecordFormat.utf8(prefix + "running:" + name);
    }

    private static byte[] entry(byte[] key, byte[] owner) {
        return ByteBuffer.allocate(key.length + owner.length)
                .put(key)
                .put(owner)
                .array();
    }
}

package io.idem.redis;

import io.idem.spi.Bytes;
import io.idem.spi.StoredRecord;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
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

    RunningIndex(Commands redis, String prefix) {
        this.redis = redis;
        this.prefix = prefix;
        this.own = set(ThreadLocalRandom.current().nextInt(SETS));
        this.built = set("built");
    }

    /** The set to which this node adds its entries. */
    byte[] ownSet() {
        return own;
    }

    /** Saves a round trip, by removing the entry when the next one is added. */
    void removeLater(byte[] key, byte[] owner) {
        ended.add(entry(key, owner));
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
                    Optional<StoredRecord> record = unlessDone.apply(keyIn(entry));
                    if (record.isEmpty()) {
                        redis.eval(Script.CHANGE_SET, set, NONE, entry);
                    }
                    return record.stream();
                }));
    }

    /** Gives the reader the records' keys, a page at a time. The reader returns those whose entries are to be dropped. */
    void readPages(Function<List<byte[]>, Set<Bytes>> reader) {
        for (int number = 0; number < SETS; number++) {
            byte[] set = set(number);
            Link.Page.each(cursor -> page(set, cursor))
                    .filter(entries -> !entries.isEmpty())
                    .forEach(entries -> {
                        Set<Bytes> ended = reader.apply(
                                entries.stream().map(RunningIndex::keyIn).toList());
                        entries.stream()
                                .filter(entry -> !ended.isEmpty() && ended.contains(Bytes.of(keyIn(entry))))
                                .forEach(entry -> redis.eval(Script.CHANGE_SET, set, NONE, entry));
                    });
        }
    }

    private Link.Page page(byte[] set, String cursor) {
        return Link.Page.of(redis.eval(Script.READ_SET, set, RecordFormat.utf8(cursor)));
    }

    private Stream<byte[]> members(byte[] set) {
        return Link.Page.all(cursor -> page(set, cursor));
    }

    private byte[] set(Object name) {
        return RecordFormat.utf8(prefix + "running:" + name);
    }

    static byte[] keyIn(byte[] entry) {
        return Arrays.copyOf(entry, entry.length - OWNER_LENGTH);
    }

    static byte[] entry(byte[] key, byte[] owner) {
        return ByteBuffer.allocate(key.length + owner.length)
                .put(key)
                .put(owner)
                .array();
    }
}

package io.idem.redis;

import io.idem.internal.rules.NoteFormat;
import io.idem.internal.store.RecordCache;
import io.idem.internal.store.Rehearsal;
import io.idem.internal.store.StoredForms;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.Label;
import io.idem.spi.OpenSearch;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Each record is one string under the prefix and the id's raw bytes, and each step is one script. */
final class RedisStore implements RecordCache, AutoCloseable {

    private static final byte[] YES = {'1'};
    private static final byte[] NO = {'0'};
    private static final int ID_LENGTH = 32;

    private final Commands redis;
    private final String prefixText;
    private final byte[] prefix;
    private final Duration copyTtl;

    /** Null before a table, where no record is in doubt. */
    private final @Nullable Indexes indexes;

    RedisStore(Commands redis, String prefix, Duration copyTtl, boolean alone) {
        this.indexes = alone ? new Indexes(redis, prefix) : null;
        this.redis = redis;
        this.prefixText = prefix;
        this.prefix = RecordFormat.utf8(prefix);
        this.copyTtl = copyTtl;
    }

    @Override
    public ClaimResult claim(Claim claim) {
        byte[][] bid = bid(claim, claim.needsToken() ? YES : NO);
        List<Object> reply = isListed(claim.label())
                ? indexed(Script.CLAIM, claim.id(), claim, bid)
                : redis.eval(Script.CLAIM, key(claim.id()), bid);
        return switch (reply.size()) {
            case 0 -> ClaimResult.NO_TOKEN;
            case 1 -> new ClaimResult.Won(Instant.ofEpochMilli((Long) reply.get(0)));
            default -> {
                StoredRecord found = RecordFormat.read(claim.id(), reply);
                if (found.isInDoubt()) {
                    indexIfItCan(found);
                }
                yield ClaimResult.of(claim, found);
            }
        };
    }

    @Override
    public boolean takeOver(Claim claim, UUID previousOwner) {
        if (indexes != null && NoteFormat.ofRecordWith(claim.note()) != StoredRecord.FORMAT) {
            // It may replace the placeholder of a freed key, which the index does not have.
            indexes.running.add(key(claim.id()), StoredForms.bytesOf(claim.owner()));
        }
        return writeIndexed(Script.TAKE_OVER, claim, bid(claim, StoredForms.bytesOf(previousOwner)));
    }

    @Override
    public boolean renew(Claim claim) {
        return writeIndexed(
                Script.RENEW,
                claim,
                StoredForms.bytesOf(claim.owner()),
                digits(claim.lease()),
                ttl(claim.lifetime()),
                claim.note() == null ? new byte[0] : RecordFormat.running(claim),
                formatOf(claim),
                DueIndex.delayOf(claim));
    }

    @Override
    public boolean complete(Claim claim, @Nullable Bytes result) {
        return writeIndexed(Script.COMPLETE, claim, completion(claim, result, NO));
    }

    @Override
    public void keepCopy(Claim claim, @Nullable Bytes result) {
        write(Script.COMPLETE, claim.id(), completion(claim, result, YES));
    }

    @Override
    public void sendCopy(Claim claim, @Nullable Bytes result) {
        redis.evalAndForget(Script.COMPLETE, key(claim.id()), completion(claim, result, YES));
    }

    @Override
    public boolean release(Bytes id, UUID owner) {
        return Script.RELEASE.hasWritten(indexed(Script.RELEASE, id, null, StoredForms.bytesOf(owner)));
    }

    @Override
    public Optional<StoredRecord> find(Bytes id) {
        return find(id, NO);
    }

    @Override
    public List<StoredRecord> findInDoubt(String namespace, int limit) {
        buildIndex();
        Stream<StoredRecord> notDone = indexes == null ? scan(YES) : indexes.running.read(key -> find(idOf(key), YES));
        return first(
                limit,
                notDone.filter(record -> record.isInDoubt() && record.label().isCallIn(namespace)));
    }

    @Override
    public List<StoredRecord> findOldest(OpenSearch search, int limit) {
        buildIndex();
        return indexes == null
                ? RecordCache.super.findOldest(search, limit)
                : new OldestRecords(redis, this::idOf, search, limit).findIn(indexes);
    }

    @Override
    public List<StoredRecord> findDue(String namespace, Set<String> operations, int limit) {
        if (indexes == null) {
            return List.of();
        }
        return first(
                limit,
                operations.stream()
                        .map(operation -> new Label(namespace, operation, "", "", ""))
                        .flatMap(label -> indexes.due.read(label, limit, key -> find(idOf(key), YES)).stream())
                        .sorted(Comparator.comparing(StoredRecord::expiresAt)));
    }

    void rehearse() {
        Rehearsal.on(this);
        if (indexes != null) {
            indexes.running.rehearse();
            indexes.due.rehearse();
        }
    }

    /** Reads every key, the first time that any node asks. */
    void buildIndex() {
        if (indexes != null) {
            indexes.running.buildOnce(() -> scan(YES).forEach(this::index));
        }
    }

    /** A node of release 0.1.0 may have written it since the index was built. A full Redis must still answer the repeat. */
    private void indexIfItCan(StoredRecord record) {
        try {
            index(record);
        } catch (StoreException e) {
            LoggerFactory.getLogger(RedisStore.class).debug("A record in doubt may be missing from the index", e);
        }
    }

    private void index(StoredRecord record) {
        if (indexes != null && isListed(record.label())) {
            indexes.running.add(key(record.id()), StoredForms.bytesOf(record.owner()));
        }
    }

    private static boolean isListed(Label label) {
        return !label.operation().equals(Label.INTERNAL);
    }

    private boolean writeIndexed(Script script, Claim claim, byte[]... arguments) {
        return script.hasWritten(indexed(script, claim.id(), claim, arguments));
    }

    private List<Object> indexed(Script script, Bytes id, @Nullable Claim claim, byte[]... arguments) {
        return indexes == null
                ? redis.eval(script, key(id), arguments)
                : indexes.write(script, key(id), claim, arguments);
    }

    @Override
    public List<StoredRecord> findByKey(Label wanted, Predicate<StoredRecord> hasItsId, int limit) {
        return first(limit, scan(NO).filter(record -> record.label().hasKeyOf(wanted) || hasItsId.test(record)));
    }

    /** A done record does not name its namespace, so there the key prefix alone tells applications apart. */
    @Override
    public List<Bytes> erase(String namespace, String callerStart, Predicate<StoredRecord> chosen) {
        return scan(NO).filter(record -> record.isDone() || record.label().isCallIn(namespace))
                .filter(record -> record.label().caller().startsWith(callerStart) && chosen.test(record))
                .filter(this::erase)
                .map(StoredRecord::id)
                .toList();
    }

    private boolean erase(StoredRecord record) {
        Claim bare = Claim.erasing(record);
        return write(
                Script.ERASE,
                record.id(),
                StoredForms.bytesOf(record.owner()),
                StoredForms.bytesOf(bare.owner()),
                record.isDone() ? YES : NO,
                record.isDone() ? RecordFormat.done(bare, null) : RecordFormat.running(bare));
    }

    /** A scan may show a key twice. */
    private static List<StoredRecord> first(int limit, Stream<StoredRecord> records) {
        Set<Bytes> seen = new HashSet<>();
        return records.filter(record -> seen.add(record.id())).limit(limit).toList();
    }

    /** Reads every key under the prefix. */
    private Stream<StoredRecord> scan(byte[] unlessDone) {
        String ours = prefixText.replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "?".repeat(ID_LENGTH);
        return redis.send(Link::masters).stream()
                .flatMap(master -> Link.Page.all(cursor -> redis.send(link -> master.scan(cursor, ours))))
                .filter(key -> !RunningIndex.isOneOfItsKeys(key))
                .flatMap(key -> find(idOf(key), unlessDone).stream());
    }

    @Override
    public void putToken(Bytes id, Duration ttl) {
        write(Script.PUT_TOKEN, id, ttl(ttl));
    }

    @Override
    public void evict(Bytes id) {
        write(Script.EVICT, id);
    }

    @Override
    public boolean isAvailable() {
        return redis.connector.isConnected();
    }

    @Override
    public Duration copyTtl() {
        return copyTtl;
    }

    @Override
    public void close() {
        redis.connector.close();
    }

    private static byte[][] bid(Claim claim, byte[] last) {
        return new byte[][] {
            StoredForms.bytesOf(claim.owner()),
            digits(claim.lease()),
            ttl(claim.lifetime()),
            RecordFormat.running(claim),
            last,
            formatOf(claim),
            DueIndex.delayOf(claim)
        };
    }

    private static byte[] formatOf(Claim claim) {
        return RecordFormat.digits(NoteFormat.ofRecordWith(claim.note()));
    }

    private static byte[][] completion(Claim claim, @Nullable Bytes result, byte[] fromClaim) {
        return new byte[][] {
            StoredForms.bytesOf(claim.owner()), ttl(claim.retention()), RecordFormat.done(claim, result), fromClaim
        };
    }

    private boolean write(Script script, Bytes id, byte[]... arguments) {
        return script.hasWritten(redis.eval(script, key(id), arguments));
    }

    private Optional<StoredRecord> find(Bytes id, byte[] unlessDone) {
        List<Object> reply = redis.eval(Script.FIND, key(id), unlessDone);
        return reply.isEmpty() ? Optional.empty() : Optional.of(RecordFormat.read(id, reply));
    }

    private byte[] key(Bytes id) {
        return ByteBuffer.allocate(prefix.length + id.length())
                .put(prefix)
                .put(id.array())
                .array();
    }

    private Bytes idOf(byte[] key) {
        return Bytes.of(Arrays.copyOfRange(key, prefix.length, key.length));
    }

    /** Redis takes none below a millisecond. */
    private static byte[] ttl(Duration duration) {
        return RecordFormat.digits(Math.max(1, duration.toMillis()));
    }

    private static byte[] digits(Duration duration) {
        return RecordFormat.digits(duration.toMillis());
    }
}

package io.idem.redis;

import io.idem.internal.store.RecordCache;
import io.idem.internal.store.StoredForms;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Each record is one string under the prefix and the id's raw bytes, and each step is one script. */
final class RedisStore implements RecordCache, AutoCloseable {

    private static final byte[] YES = {'1'};
    private static final byte[] NO = {'0'};
    private static final int ID_LENGTH = 32;

    private final Commands redis;
    private final String prefixText;
    private final byte[] prefix;
    private final Duration copyTtl;

    RedisStore(Commands redis, String prefix, Duration copyTtl) {
        this.redis = redis;
        this.prefixText = prefix;
        this.prefix = RecordFormat.utf8(prefix);
        this.copyTtl = copyTtl;
    }

    @Override
    public ClaimResult claim(Claim claim) {
        List<Object> reply = bid(Script.CLAIM, claim, claim.needsToken() ? YES : NO);
        return switch (reply.size()) {
            case 0 -> ClaimResult.NO_TOKEN;
            case 1 -> new ClaimResult.Won(Instant.ofEpochMilli((Long) reply.get(0)));
            default -> ClaimResult.of(claim, RecordFormat.read(claim.id(), reply));
        };
    }

    @Override
    public boolean takeOver(Claim claim, UUID previousOwner) {
        return !bid(Script.TAKE_OVER, claim, StoredForms.bytesOf(previousOwner)).isEmpty();
    }

    @Override
    public boolean renew(Claim claim) {
        return write(
                Script.RENEW,
                claim.id(),
                StoredForms.bytesOf(claim.owner()),
                millis(claim.lease()),
                millis(claim.lifetime()),
                claim.note() == null ? new byte[0] : RecordFormat.running(claim));
    }

    @Override
    public boolean complete(Claim claim, @Nullable Bytes result) {
        return complete(claim, result, NO);
    }

    @Override
    public void keepCopy(Claim claim, @Nullable Bytes result) {
        complete(claim, result, YES);
    }

    @Override
    public boolean release(Bytes id, UUID owner) {
        return write(Script.RELEASE, id, StoredForms.bytesOf(owner));
    }

    @Override
    public Optional<StoredRecord> find(Bytes id) {
        return find(id, NO);
    }

    @Override
    public List<StoredRecord> findInDoubt(String namespace, int limit) {
        return first(limit, scan(YES).filter(record -> record.label().isCallIn(namespace)));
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

    /** Reads every key under the prefix: an index would be a second key, in another slot of a cluster. */
    private Stream<StoredRecord> scan(byte[] onlyInDoubt) {
        String ours = prefixText.replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "?".repeat(ID_LENGTH);
        return redis.send(Link::masters).stream()
                .flatMap(master -> pages(master, ours))
                .flatMap(page -> page.keys().stream())
                .flatMap(key ->
                        find(Bytes.of(Arrays.copyOfRange(key, prefix.length, key.length)), onlyInDoubt).stream());
    }

    private Stream<Link.Page> pages(Link.Master master, String pattern) {
        Function<String, Optional<Link.Page>> from =
                cursor -> Optional.of(redis.send(link -> master.scan(cursor, pattern)));
        return Stream.iterate(
                        from.apply("0"),
                        Optional::isPresent,
                        page -> page.map(Link.Page::cursor)
                                .filter(cursor -> !cursor.equals("0"))
                                .flatMap(from))
                .flatMap(Optional::stream);
    }

    @Override
    public void putToken(Bytes id, Duration ttl) {
        write(Script.PUT_TOKEN, id, millis(ttl));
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

    private List<Object> bid(Script script, Claim claim, byte[] last) {
        return redis.eval(
                script,
                key(claim.id()),
                StoredForms.bytesOf(claim.owner()),
                millis(claim.lease()),
                millis(claim.lifetime()),
                RecordFormat.running(claim),
                last);
    }

    private boolean complete(Claim claim, @Nullable Bytes result, byte[] fromClaim) {
        return write(
                Script.COMPLETE,
                claim.id(),
                StoredForms.bytesOf(claim.owner()),
                millis(claim.retention()),
                RecordFormat.done(claim, result),
                fromClaim);
    }

    private boolean write(Script script, Bytes id, byte[]... arguments) {
        return script.hasWritten(redis.eval(script, key(id), arguments));
    }

    private Optional<StoredRecord> find(Bytes id, byte[] onlyInDoubt) {
        List<Object> reply = redis.eval(Script.FIND, key(id), onlyInDoubt);
        return reply.isEmpty() ? Optional.empty() : Optional.of(RecordFormat.read(id, reply));
    }

    private byte[] key(Bytes id) {
        return ByteBuffer.allocate(prefix.length + id.length())
                .put(prefix)
                .put(id.array())
                .array();
    }

    private static byte[] millis(Duration duration) {
        return RecordFormat.digits(duration.toMillis());
    }
}

package io.idem.redis;

import io.idem.internal.store.RecordCache;
import io.idem.internal.store.StoredForms;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.Label;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.RedisException;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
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
        this.prefix = prefix.getBytes(StandardCharsets.UTF_8);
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
        return this.<Boolean>bid(Script.TAKE_OVER, claim, StoredForms.bytesOf(previousOwner));
    }

    @Override
    public boolean renew(Claim claim) {
        return redis.<Boolean>eval(
                Script.RENEW,
                key(claim.id()),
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
        return redis.<Boolean>eval(Script.RELEASE, key(id), StoredForms.bytesOf(owner));
    }

    @Override
    public Optional<StoredRecord> find(Bytes id) {
        return find(id, NO);
    }

    @Override
    public List<StoredRecord> findInDoubt(String namespace, int limit) {
        return scan(YES, record -> record.label().isCallIn(namespace), limit);
    }

    @Override
    public List<StoredRecord> findByKey(Label wanted, Predicate<StoredRecord> hasItsId, int limit) {
        return scan(NO, record -> record.label().hasKeyOf(wanted) || hasItsId.test(record), limit);
    }

    /** Reads every key under the prefix: an index would be a second key, in another slot of a cluster. */
    private List<StoredRecord> scan(byte[] onlyInDoubt, Predicate<StoredRecord> wanted, int limit) {
        // A scan may show a key twice.
        Map<Bytes, StoredRecord> found = new LinkedHashMap<>();
        ScanArgs ours = ScanArgs.Builder.matches(
                        prefixText.replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "?".repeat(ID_LENGTH))
                .limit(1000);
        for (RedisClusterAsyncCommands<byte[], byte[]> master : masters()) {
            ScanCursor cursor = ScanCursor.INITIAL;
            while (!cursor.isFinished() && found.size() < limit) {
                KeyScanCursor<byte[]> page = Commands.await(master.scan(cursor, ours), redis.timeout());
                for (byte[] key : page.getKeys()) {
                    find(Bytes.of(Arrays.copyOfRange(key, prefix.length, key.length)), onlyInDoubt)
                            .filter(wanted)
                            .ifPresent(record -> found.put(record.id(), record));
                }
                cursor = page;
            }
        }
        return found.values().stream().limit(limit).toList();
    }

    @Override
    public void putToken(Bytes id, Duration ttl) {
        redis.eval(Script.PUT_TOKEN, key(id), millis(ttl));
    }

    @Override
    public void evict(Bytes id) {
        redis.send(link -> link.commands().del(key(id)));
    }

    @Override
    public boolean isAvailable() {
        return redis.connector().isConnected();
    }

    @Override
    public Duration copyTtl() {
        return copyTtl;
    }

    @Override
    public void close() {
        redis.connector().close();
    }

    private List<RedisClusterAsyncCommands<byte[], byte[]>> masters() {
        try {
            return redis.link().masters();
        } catch (RedisException e) {
            throw StoreException.notApplied("A master of the cluster cannot be reached", e);
        }
    }

    @SuppressWarnings("TypeParameterUnusedInFormals") // The script decides the reply's type.
    private <T> T bid(Script script, Claim claim, byte[] last) {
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
        return redis.<Boolean>eval(
                Script.COMPLETE,
                key(claim.id()),
                StoredForms.bytesOf(claim.owner()),
                millis(claim.retention()),
                RecordFormat.done(claim, result),
                fromClaim);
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
        return Long.toString(duration.toMillis()).getBytes(StandardCharsets.US_ASCII);
    }
}

package io.idem.internal.store;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.Label;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoredRecord;
import io.idem.spi.TokenStore;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Records in this JVM's heap, for tests. */
public final class MemoryStore implements TokenStore, SearchableStore {

    private static final int FIRST_SWEEP = 1024;

    private final Map<Bytes, StoredRecord> records = new HashMap<>();
    private final Map<Bytes, Instant> tokenExpiries = new HashMap<>();
    private int sweepAt = FIRST_SWEEP;

    @Override
    public synchronized ClaimResult claim(Claim claim) {
        Instant now = Instant.now();
        StoredRecord found = live(claim.id(), now);
        if (found != null) {
            return ClaimResult.of(claim, found);
        }
        if (claim.needsToken() && !tokenExpiries.getOrDefault(claim.id(), now).isAfter(now)) {
            return ClaimResult.NO_TOKEN;
        }
        sweep(now);
        records.put(claim.id(), StoredRecord.running(claim, now, now));
        return new ClaimResult.Won(now);
    }

    @Override
    public synchronized boolean takeOver(Claim claim, UUID previousOwner) {
        Instant now = Instant.now();
        StoredRecord previous = owned(claim.id(), previousOwner, now);
        if (previous != null && previous.isInDoubt()) {
            records.put(claim.id(), StoredRecord.running(claim, previous.createdAt(), now));
        }
        return owned(claim.id(), claim.owner(), now) != null;
    }

    @Override
    public synchronized boolean renew(Claim claim) {
        Instant now = Instant.now();
        StoredRecord own = owned(claim.id(), claim.owner(), now);
        if (own == null || own.isDone()) {
            return false;
        }
        records.put(
                claim.id(),
                StoredRecord.running(claim.note() == null ? claim.withNote(own.note()) : claim, own.createdAt(), now));
        return true;
    }

    @Override
    public synchronized boolean complete(Claim claim, @Nullable Bytes result) {
        Instant now = Instant.now();
        StoredRecord own = owned(claim.id(), claim.owner(), now);
        if (own != null) {
            records.put(claim.id(), StoredRecord.done(claim, result, own.createdAt(), now));
        }
        return own != null;
    }

    @Override
    public synchronized boolean release(Bytes id, UUID owner) {
        return owned(id, owner, Instant.now()) != null && records.remove(id) != null;
    }

    @Override
    public synchronized Optional<StoredRecord> find(Bytes id) {
        return Optional.ofNullable(live(id, Instant.now()));
    }

    @Override
    public List<StoredRecord> findInDoubt(String namespace, int limit) {
        return scan(record -> record.isInDoubt() && record.label().isCallIn(namespace), limit);
    }

    @Override
    public List<StoredRecord> findByKey(Label wanted, Predicate<StoredRecord> hasItsId, int limit) {
        return scan(record -> record.label().hasKeyOf(wanted), limit);
    }

    @Override
    public synchronized List<Bytes> erase(String namespace, String callerStart, Predicate<StoredRecord> chosen) {
        Instant now = Instant.now();
        List<StoredRecord> erased = records.values().stream()
                .filter(record -> record.label().isCallIn(namespace)
                        && record.label().caller().startsWith(callerStart))
                .map(record -> record.readAt(now))
                .filter(chosen)
                .toList();
        for (StoredRecord record : erased) {
            Claim bare = Claim.erasing(record);
            records.put(
                    record.id(),
                    new StoredRecord(
                            record.id(),
                            bare.owner(),
                            record.state(),
                            record.fingerprint(),
                            record.audience(),
                            bare.label(),
                            null,
                            record.note(),
                            record.createdAt(),
                            record.leaseUntil(),
                            record.expiresAt(),
                            now));
        }
        return erased.stream().map(StoredRecord::id).toList();
    }

    private synchronized List<StoredRecord> scan(Predicate<StoredRecord> wanted, int limit) {
        Instant now = Instant.now();
        return records.values().stream()
                .map(record -> record.readAt(now))
                .filter(record -> !record.isExpired() && wanted.test(record))
                .limit(limit)
                .toList();
    }

    @Override
    public synchronized void putToken(Bytes id, Duration ttl) {
        Instant now = Instant.now();
        sweep(now);
        tokenExpiries.put(id, now.plus(ttl));
    }

    private @Nullable StoredRecord live(Bytes id, Instant now) {
        StoredRecord record = records.get(id);
        return record != null && record.expiresAt().isAfter(now) ? record.readAt(now) : null;
    }

    private @Nullable StoredRecord owned(Bytes id, UUID owner, Instant now) {
        StoredRecord record = live(id, now);
        return record != null && record.owner().equals(owner) ? record : null;
    }

    /** Drops what has expired each time the maps have doubled, which costs a constant per entry. */
    private void sweep(Instant now) {
        if (records.size() + tokenExpiries.size() >= sweepAt) {
            records.values().removeIf(record -> !record.expiresAt().isAfter(now));
            tokenExpiries.values().removeIf(expiry -> !expiry.isAfter(now));
            sweepAt = Math.max(FIRST_SWEEP, 2 * (records.size() + tokenExpiries.size()));
        }
    }
}

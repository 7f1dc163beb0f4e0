package io.idem.simulation;

import io.idem.internal.store.RecordCache;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** Redis, alone or as a cache. */
final class Redis extends Rows implements RecordCache {

    private final Map<Bytes, StoredRecord> strings = new LinkedHashMap<>();

    Redis(Clock clock) {
        super(clock);
    }

    void empty() {
        strings.clear();
    }

    @Override
    StoredRecord read(Bytes id) {
        return strings.get(id);
    }

    @Override
    void write(Bytes id, StoredRecord record) {
        strings.compute(id, (key, old) -> record);
    }

    @Override
    Collection<StoredRecord> all() {
        return strings.values();
    }

    @Override
    public void keepCopy(Claim claim, Bytes result) {
        find(claim.id()).ifPresent(own -> {
            Duration left = claim.retention().minus(Duration.between(own.createdAt(), clock.now()));
            complete(claim.withRetention(left), result);
        });
    }

    /** Unlike the table, Redis writes a record's facts anew. A copy relies on that. */
    @Override
    public boolean complete(Claim claim, Bytes result) {
        boolean owns = super.complete(claim, result);
        if (owns) {
            write(claim.id(), StoredRecord.done(claim, result, read(claim.id()).createdAt(), clock.now()));
        }
        return owns;
    }

    @Override
    public void evict(Bytes id) {
        strings.remove(id);
    }

    @Override
    public boolean isAvailable() {
        return true;
    }

    @Override
    public Duration copyTtl() {
        return Duration.ofMinutes(10);
    }

    @Override
    public void putToken(Bytes id, Duration ttl) {
        throw new UnsupportedOperationException("No history uses tokens");
    }
}

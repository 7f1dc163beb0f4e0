package io.idem.simulation;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.Label;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** The store's contract over a map of records. Subclasses say which records can be seen, and which are locked. */
abstract class Rows implements SearchableStore {

    final Clock clock;

    Rows(Clock clock) {
        this.clock = clock;
    }

    /** Null if there is none. It may have expired. */
    abstract StoredRecord read(Bytes id);

    /** Null deletes. */
    abstract void write(Bytes id, StoredRecord record);

    abstract Collection<StoredRecord> all();

    /** Whether another transaction keeps this view from writing under the id. */
    boolean isLocked(Bytes id) {
        return false;
    }

    /** Whether another transaction's fence keeps the record's owner from changing. */
    boolean isHeld(Bytes id) {
        return false;
    }

    boolean hasExpired(StoredRecord record) {
        return record.isExpired();
    }

    @Override
    public Optional<StoredRecord> find(Bytes id) {
        return Optional.ofNullable(read(id)).map(row -> row.readAt(clock.now())).filter(row -> !hasExpired(row));
    }

    @Override
    public ClaimResult claim(Claim claim) {
        Optional<StoredRecord> found = find(claim.id());
        if (found.isPresent()) {
            return ClaimResult.of(claim, found.get());
        }
        if (isLocked(claim.id()) || isHeld(claim.id())) {
            return busy();
        }
        write(claim.id(), StoredRecord.running(claim, clock.now(), clock.now()));
        return new ClaimResult.Won(clock.now());
    }

    /** The engine parks its thread before it tries a busy claim again. With the permit given here, that takes no time. */
    static ClaimResult busy() {
        LockSupport.unpark(Thread.currentThread());
        return ClaimResult.BUSY;
    }

    @Override
    public boolean takeOver(Claim claim, UUID previousOwner) {
        Optional<StoredRecord> previous = owned(claim.id(), previousOwner).filter(StoredRecord::isInDoubt);
        if (previous.isPresent() && !isLocked(claim.id()) && !isHeld(claim.id())) {
            write(claim.id(), StoredRecord.running(claim, previous.get().createdAt(), clock.now()));
        }
        return owned(claim.id(), claim.owner()).isPresent();
    }

    @Override
    public boolean renew(Claim claim) {
        Optional<StoredRecord> own = owned(claim.id(), claim.owner()).filter(row -> !row.isDone());
        own.ifPresent(row -> update(
                claim.id(),
                StoredRecord.running(
                        asRecorded(claim, row).withNote(claim.note() != null ? claim.note() : row.note()),
                        row.createdAt(),
                        clock.now())));
        return own.isPresent();
    }

    @Override
    public boolean complete(Claim claim, Bytes result) {
        Optional<StoredRecord> own = owned(claim.id(), claim.owner());
        own.ifPresent(row ->
                update(claim.id(), StoredRecord.done(asRecorded(claim, row), result, row.createdAt(), clock.now())));
        return own.isPresent();
    }

    @Override
    public boolean release(Bytes id, UUID owner) {
        boolean owns = owned(id, owner).isPresent();
        if (owns) {
            if (isHeld(id)) {
                throw lockTimeOut();
            }
            update(id, null);
        }
        return owns;
    }

    @Override
    public List<StoredRecord> findInDoubt(String namespace, int limit) {
        Instant now = clock.now();
        return all().stream()
                .map(row -> row.readAt(now))
                .filter(row ->
                        !row.isExpired() && row.isInDoubt() && row.label().isCallIn(namespace))
                .limit(limit)
                .toList();
    }

    @Override
    public List<StoredRecord> findByKey(Label wanted, Predicate<StoredRecord> hasItsId, int limit) {
        throw new UnsupportedOperationException("No history searches by key");
    }

    @Override
    public List<Bytes> erase(String namespace, String callerStart, Predicate<StoredRecord> chosen) {
        throw new UnsupportedOperationException("No history erases a caller");
    }

    /** An update of the table changes neither the fingerprint nor the label. */
    private static Claim asRecorded(Claim claim, StoredRecord row) {
        return Claim.like(row, claim.owner(), claim.lease(), claim.retention()).withDueAfter(claim.dueAfter());
    }

    private Optional<StoredRecord> owned(Bytes id, UUID owner) {
        return find(id).filter(row -> row.owner().equals(owner));
    }

    private void update(Bytes id, StoredRecord record) {
        if (isLocked(id)) {
            throw lockTimeOut();
        }
        write(id, record);
    }

    private static StoreException lockTimeOut() {
        return StoreException.notApplied("The row is locked", null);
    }
}

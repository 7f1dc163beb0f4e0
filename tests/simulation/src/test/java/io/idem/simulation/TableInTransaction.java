package io.idem.simulation;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import io.idem.spi.TransactionalStore;
import java.util.Collection;

/** idem's table, as the transaction that is open on this thread sees it. */
final class TableInTransaction extends Rows implements TransactionalStore.InTransaction {

    private final Database database;
    private final Table committed;

    TableInTransaction(Clock clock, Database database, Table committed) {
        super(clock);
        this.database = database;
        this.committed = committed;
    }

    private Database.Transaction own() {
        Database.Transaction own = TransactionManager.current(database).transaction;
        if (!own.isAlive()) {
            throw StoreException.notApplied("The connection is closed", null);
        }
        return own;
    }

    @Override
    StoredRecord read(Bytes id) {
        return own().written.getOrDefault(id, own().snapshot.get(id));
    }

    @Override
    void write(Bytes id, StoredRecord record) {
        own().locked.add(id);
        own().written.put(id, record);
    }

    @Override
    Collection<StoredRecord> all() {
        throw new UnsupportedOperationException("Nothing is listed in a transaction");
    }

    /** A row that has changed since the snapshot cannot be written either. */
    @Override
    @SuppressWarnings("ReferenceEquality") // Each write makes a new object.
    boolean isLocked(Bytes id) {
        return !own().locked.contains(id)
                && (committed.isLocked(id)
                        || committed.read(id) != own().snapshot.get(id));
    }

    @Override
    boolean isHeld(Bytes id) {
        return committed.isHeld(id);
    }

    @Override
    boolean hasExpired(StoredRecord record) {
        return record.isExpired() && !own().written.containsKey(record.id());
    }

    @Override
    public ClaimResult claim(Claim claim, Bytes markId, boolean first) {
        return Table.withMark(claim(claim), this, markId);
    }

    /** Null for an id whose row has expired, which needs a claim that writes. */
    ClaimResult reserve(Claim claim, Bytes markId) {
        if (read(claim.id()) != null) {
            return find(claim.id()).map(ClaimResult.Found::new).orElse(null);
        }
        if (isLocked(claim.id())) {
            return busy();
        }
        own().locked.add(claim.id());
        return Table.withMark(new ClaimResult.Won(clock.now()), this, markId);
    }

    void insertReserved(Claim claim, StoredRecord.State state, Bytes result) {
        write(
                claim.id(),
                state == StoredRecord.State.CLAIMED
                        ? StoredRecord.running(claim, clock.now(), clock.now())
                        : StoredRecord.done(claim, result, clock.now(), clock.now()));
    }

    @Override
    public boolean holdForCommit(Claim claim) {
        if (own().written.containsKey(claim.id())) {
            return find(claim.id())
                    .filter(row -> row.owner().equals(claim.owner()))
                    .isPresent();
        }
        boolean owns = !committed.isLocked(claim.id())
                && committed
                        .find(claim.id())
                        .filter(row -> row.owner().equals(claim.owner()))
                        .isPresent();
        if (owns) {
            own().held.add(claim.id());
        }
        return owns;
    }

    @Override
    public boolean completeAheadOfResult(Claim claim) {
        throw new UnsupportedOperationException("No history renders a response");
    }

    @Override
    public boolean locksWhatItFinds() {
        return false;
    }

    @Override
    public boolean isDoomed(StoreException failure) {
        return false;
    }
}

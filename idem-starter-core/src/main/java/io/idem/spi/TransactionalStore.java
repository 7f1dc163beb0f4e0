package io.idem.spi;

/**
 * A store whose records can commit together with the application's rows. Its own methods commit by themselves, apart
 * from any transaction that is open.
 */
public interface TransactionalStore extends IdempotencyStore {

    /** What Spring binds a transaction on this store's database under, such as the {@code DataSource}. */
    Object transactionResource();

    /** The same records, read and written in the transaction that is open on the calling thread. */
    InTransaction inTransaction();

    /**
     * Until the transaction commits, others who claim one of its records get {@link ClaimResult#BUSY}. For its owner,
     * such a record does not expire meanwhile. Meeting another's record leaves the transaction able to commit.
     */
    interface InTransaction extends IdempotencyStore {

        /** Like {@link #complete}, but leaves the record {@link StoredRecord.State#RESULT_TO_FOLLOW}. */
        boolean completeAheadOfResult(Claim claim);

        /** Whether the claim still owns its record. If so, nobody can take it over until the transaction ends. */
        boolean holdForCommit(Claim claim);

        /** Whether a claim keeps the record that it finds locked, so that its owner cannot finish meanwhile. */
        boolean locksWhatItFinds();

        /** Whether the failure says that the database has doomed the transaction, after an error that was caught. */
        boolean isDoomed(StoreException failure);
    }
}

package io.idem.spi;

/**
 * A store whose records can commit together with the application's rows. Its own methods commit by themselves, apart
 * from any transaction that is open.
 *
 * <p>A claim vanishes with its transaction. So before a call acts outside that transaction, idem commits a second record,
 * the <em>mark</em>, and each claim that wins looks for one. That look must not lock the mark, nor the place for one.
 */
public interface TransactionalStore extends IdempotencyStore {

    /** What Spring binds a transaction on this store's database under, such as the {@code DataSource}. */
    Object transactionResource();

    /**
     * Like {@link #claim(Claim)}, and a claim that wins comes with the record under the mark's id. Read that record only after
     * the claim has committed. An earlier read could miss the mark of a call that has not seen the claim either.
     */
    ClaimResult claim(Claim claim, Bytes markId);

    /** This store for a call whose transaction is open, on any thread: it must not wait for the pool that has it. */
    IdempotencyStore beside();

    /** The same records, read and written in the transaction that is open on the calling thread. */
    InTransaction inTransaction();

    /**
     * Until the transaction commits, others who claim one of its records get {@link ClaimResult#BUSY}. For its owner,
     * such a record does not expire meanwhile. Meeting another's record leaves the transaction able to commit.
     */
    interface InTransaction extends IdempotencyStore {

        /**
         * Like {@link TransactionalStore#claim(Claim, Bytes)}.
         *
         * @param first whether the transaction has just been begun, and has done nothing yet
         */
        ClaimResult claim(Claim claim, Bytes markId, boolean first);

        /** Like {@link #complete}, but leaves the record {@link StoredRecord.State#RESULT_TO_FOLLOW}. */
        boolean completeAheadOfResult(Claim claim);

        /**
         * Whether the claim still owns its record, which may have been written in this very transaction. If so, nobody can take
         * the record over until the transaction ends.
         */
        boolean holdForCommit(Claim claim);

        /** Whether a claim keeps the record that it finds locked, so that its owner cannot finish meanwhile. */
        boolean locksWhatItFinds();

        /** Whether the failure says that the database has doomed the transaction, after an error that was caught. */
        boolean isDoomed(StoreException failure);
    }
}

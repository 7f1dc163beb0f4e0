package io.idem.spi;

import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Keeps records by id. An application's own bean of this type replaces the table, and Redis, if present, stands before
 * it. A store may also be a {@link SearchableStore}, a {@link TokenStore} or a {@link TransactionalStore}. The
 * artifact {@code idem-test} has a contract test for each.
 *
 * <p>Every method is atomic, is safe to run twice, does not wait for another call to finish, and throws
 * {@link StoreException} when it cannot answer. An expired record counts as absent. Times are on the store's clock.
 */
public interface IdempotencyStore {

    /** Writes a running record if there is none. The owner of a record wins again. */
    ClaimResult claim(Claim claim);

    /** Replaces a record with the claim if it is in doubt and still has that owner. True if the claim now owns it. */
    boolean takeOver(Claim claim, UUID previousOwner);

    /**
     * Restarts the lease of the owner's record, also one that has lapsed. False if the record is done. The record keeps its
     * note unless the claim has one.
     */
    boolean renew(Claim claim);

    /**
     * Makes the owner's record done, or replaces the result of one that is.
     *
     * @param result never empty; null if none is kept
     */
    boolean complete(Claim claim, @Nullable Bytes result);

    /** Deletes the owner's record. */
    boolean release(Bytes id, UUID owner);

    /** Reads what has been committed under the id. */
    Optional<StoredRecord> find(Bytes id);
}

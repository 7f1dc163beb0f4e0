package io.idem.spi;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a claim came to. */
public sealed interface ClaimResult {

    ClaimResult BUSY = new Busy();
    ClaimResult NO_TOKEN = new NoToken();

    /**
     * The record is the claimant's, since this time on the store's clock.
     *
     * @param mark what a {@link TransactionalStore} has found under the mark's id, if it was asked to look
     */
    record Won(Instant at, @Nullable StoredRecord mark) implements ClaimResult {

        public Won(Instant at) {
            this(at, null);
        }
    }

    /** Somebody else's record is there. */
    record Found(StoredRecord record) implements ClaimResult {}

    /** Somebody else's record is there, in a transaction that this claim cannot see into. */
    record Busy() implements ClaimResult {}

    /** There is no record, and no token to take. */
    record NoToken() implements ClaimResult {}

    /** For a store that has read back the record after the claim. */
    static ClaimResult of(Claim claim, StoredRecord record) {
        return record.owner().equals(claim.owner()) ? new Won(record.readAt()) : new Found(record);
    }
}

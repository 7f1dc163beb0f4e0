package io.idem.spi;

import java.time.Instant;

/** What a claim came to. */
public sealed interface ClaimResult {

    ClaimResult BUSY = new Busy();
    ClaimResult NO_TOKEN = new NoToken();

    /** The record is the claimant's, since this time on the store's clock. */
    record Won(Instant at) implements ClaimResult {}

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

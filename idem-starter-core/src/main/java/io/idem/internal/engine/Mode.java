package io.idem.internal.engine;

import io.idem.spi.Bytes;
import io.idem.spi.ClaimResult;
import java.util.UUID;

/** The two ways to hold a record: under a lease, or in the method's transaction. Neither decides the record's fate. */
sealed interface Mode permits Lease, TransactionalClaim {

    /** Claims a call's record, and looks for its mark where it can have one. */
    ClaimResult claim(Bytes markId);

    boolean takeOver(UUID previousOwner);

    /** Whether no open transaction has the record, so that its fate can be written at once. */
    boolean isOutsideTransaction();

    /** Gives back a claim under which nothing has happened. */
    void giveBack();

    /**
     * Writes the record's fate. What the store does not take is kept and retried, so this never throws.
     *
     * @return whether the record is now known to be done
     */
    boolean apply(Settlement settlement);
}

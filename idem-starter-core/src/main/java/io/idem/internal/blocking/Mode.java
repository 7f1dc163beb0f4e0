package io.idem.internal.blocking;

import io.idem.internal.rules.Fate;
import io.idem.spi.Bytes;
import io.idem.spi.ClaimResult;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The two ways to hold a record: under a lease, or in the method's transaction. Neither decides the record's fate. */
sealed interface Mode permits Lease, TransactionalClaim {

    ClaimResult claim();

    boolean takeOver(UUID previousOwner);

    /** Gives back a claim under which the method will not run. */
    void giveBack();

    /**
     * Writes the record's fate. What the store does not take is kept and retried, so this never throws.
     *
     * @return whether the record is now known to be done
     */
    boolean apply(Fate fate, @Nullable Bytes result);
}

package io.idem.internal.store;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.SearchableStore;
import io.idem.spi.TokenStore;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A store that can also stand before a table. */
public interface RecordCache extends SearchableStore, TokenStore {

    /** False while it is known to fail. Never waits. */
    boolean isAvailable();

    /** How long a copy is kept at most. */
    Duration copyTtl();

    /**
     * Completes the owner's record as a copy of a result that the table has committed. Its retention counts from the claim,
     * which came before the table was asked, so that a slow write cannot make the copy outlive the original.
     */
    void keepCopy(Claim claim, @Nullable Bytes result);

    /** Like {@link #keepCopy}, but need not wait for the reply. A copy that gets lost leaves the claim to lapse. */
    default void sendCopy(Claim claim, @Nullable Bytes result) {
        keepCopy(claim, result);
    }

    /** Deletes whatever is under the id. */
    void evict(Bytes id);
}

package io.idem.internal.finish;

import io.idem.internal.engine.Finishing;
import io.idem.internal.work.Body;
import io.idem.spi.IdempotencyStore;
import java.util.Set;

/** This node's methods with {@code finishAfter}. */
public interface Finishable {

    /** This node cannot retry the call, however often it tries. */
    final class CannotRetry extends Exception {

        private static final long serialVersionUID = 1;

        /** @param reason completes "The finisher has given up the call, because" */
        public CannotRetry(String reason) {
            super(reason, null, false, false);
        }
    }

    Set<String> operations();

    /**
     * Prepares the retry of an open call. The retry returns when the call has ended.
     *
     * @param store where the call was found, pinned to its database
     */
    Body retryOf(Finishing.Now call, IdempotencyStore store) throws CannotRetry;
}

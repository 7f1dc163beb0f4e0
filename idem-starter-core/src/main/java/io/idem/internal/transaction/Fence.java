package io.idem.internal.transaction;

/** A check just before a commit. It stops the commit of a run whose record or lock has been taken over. */
@FunctionalInterface
public interface Fence {

    /** Throws a refusal to stop the commit. It never throws a {@code TransactionException}, after which Spring would commit. */
    void check(Transaction committing);

    /** Whether the check may wait for a store, and so must not be made on an event loop. */
    default boolean asksStore(Transaction committing) {
        return true;
    }
}

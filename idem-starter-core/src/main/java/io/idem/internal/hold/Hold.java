package io.idem.internal.hold;

import io.idem.internal.transaction.Transaction;
import io.idem.internal.work.Captured;
import io.idem.spi.Bytes;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoreException;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A run's hold on its record, under a {@link Lease} or as a {@link TransactionalClaim}. The methods stand in the order in
 * which a call comes to them. A hold never decides the record's fate.
 */
public sealed interface Hold permits Lease, TransactionalClaim {

    /** Claims a call's record, and looks for its mark where it can have one. */
    ClaimResult claim(Bytes markId);

    boolean takeOver(UUID previousOwner);

    /** Gives back a claim under which nothing has happened. */
    void giveBack();

    /** Whether the record commits or vanishes with the method's transaction. */
    boolean isInTransaction();

    /** Whether a rollback or a crash could still erase the record, so that only a mark would speak for an effect. */
    boolean canVanish();

    /** The claim's terms, or its note, have changed. Returns false if the record has been lost. */
    boolean writeTerms();

    /**
     * Tries to do what {@link #recordReturn} does in one round trip with the commit. Returns false if it has done nothing.
     *
     * @param whenRefused is called during the commit if the store refuses the record, and the transaction rolls back
     */
    boolean recordWithCommit(Captured returned, Consumer<StoreException> whenRefused);

    /** The method has returned, and not failed. Returns false if its transaction cannot commit. */
    boolean recordReturn(Captured returned);

    /**
     * The method has failed, and its transaction may commit all the same.
     *
     * @param leavesNothing says whether that commit would leave nothing but steps
     */
    void recordFailure(Captured failed, BooleanSupplier leavesNothing);

    /** The method's transaction is about to commit. */
    void beforeCommit();

    /** Throws a {@link StoreException} if the done record could no longer commit with the method's transaction. */
    void requireAbleToCommit();

    /** The method's own code is about to commit a connection, maybe that of its transaction. */
    void beforeCommitByHand();

    /** Whether no open transaction has the record, so that its fate can be written at once. */
    boolean canSettleNow();

    /** Whether the record has committed with this result, so that {@link #settle} has nothing left to write. */
    boolean isCommittedWith(Captured returned);

    /** The method has ended in a caller's transaction that goes on, and the same call may come again in it. */
    void awaitEndOf(Transaction open, CompletableFuture<Captured> finalOutcome);

    /**
     * Writes the record's fate. What the store does not take is kept and retried, so this never throws.
     *
     * @return whether the store is now known to have that fate
     */
    boolean settle(Settlement settlement);

    /** Deletes a record that {@link #settle} has made anew after a rollback. */
    void withdrawRecord();
}

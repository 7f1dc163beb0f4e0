package io.idem.internal.hold;

import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Standing;
import io.idem.internal.store.TableStore;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.transaction.Transaction.Outcome;
import io.idem.internal.work.Captured;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord.State;
import io.idem.spi.TransactionalStore;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A record that is written in the method's transaction. It is claimed with no lease, so if that transaction commits
 * without another word, a crash leaves the record in doubt and not free.
 */
public final class TransactionalClaim implements Hold {

    private final TransactionalStore store;
    private final Supplier<Claim> terms;
    private final Transaction transaction;

    /** Whether the transaction was begun for this call. */
    private final boolean begunForCall;

    /** For what is written after the transaction. */
    private final Lease afterwards;

    private @Nullable UUID previousOwner;
    private @Nullable Captured completedWith;
    private volatile boolean givenBack;

    /** Set while this table keeps the id for the claim, and has no row for it yet. */
    private @Nullable TableStore reservedIn;

    public TransactionalClaim(
            TransactionalStore store,
            Supplier<Claim> terms,
            Transaction transaction,
            boolean begunForCall,
            Lease afterwards) {
        this.store = store;
        this.terms = terms;
        this.transaction = transaction;
        this.begunForCall = begunForCall;
        this.afterwards = afterwards;
    }

    @Override
    public ClaimResult claim(Bytes markId) {
        // A caller's transaction may meet the key again, and one that is not watched may commit unseen. Both need the
        // row.
        if (begunForCall && !transaction.isOpaque() && store instanceof TableStore table && table.canReserve()) {
            ClaimResult result = table.reserve(terms.get(), markId);
            if (result != null) {
                reservedIn = result instanceof ClaimResult.Won ? table : null;
                return result;
            }
        }
        return store.inTransaction().claim(terms.get().lapsed(), markId, begunForCall);
    }

    @Override
    public boolean takeOver(UUID previousOwner) {
        this.previousOwner = previousOwner;
        return store.inTransaction().takeOver(terms.get().lapsed(), previousOwner);
    }

    @Override
    public void giveBack() {
        givenBack = reservedIn != null
                || store.inTransaction().release(terms.get().id(), terms.get().owner());
        reservedIn = null;
    }

    /** A rollback would bring back the record that was taken over. */
    @Override
    public boolean canSettleNow() {
        return givenBack && previousOwner == null;
    }

    @Override
    public boolean isInTransaction() {
        return true;
    }

    @Override
    public boolean canVanish() {
        return givenBack || !transaction.hasReachedCommit();
    }

    /** Nobody sees the row before the commit, and each write before that commit takes the terms of its time. */
    @Override
    public boolean writeTerms() {
        return true;
    }

    @Override
    public boolean isCommittedWith(Captured returned) {
        return returned.equals(completedWith)
                && transaction.outcome.isDone()
                && transaction.outcome() == Outcome.COMMITTED;
    }

    /** The same call finds the record in that transaction. */
    @Override
    public void awaitEndOf(Transaction open, CompletableFuture<Captured> finalOutcome) {}

    @Override
    public boolean recordWithCommit(Captured captured, Consumer<StoreException> whenRefused) {
        boolean isHeldBack = reservedIn != null
                && captured.ending() == Ending.SUCCESS
                && captured.later() == null
                && reservedIn.insertWithCommit(
                        terms.get(), captured.result(), whenRefused.andThen(refused -> transaction.doom()));
        if (isHeldBack) {
            completedWith = captured;
            reservedIn = null;
        }
        return isHeldBack;
    }

    /** Writes what the method has returned into its transaction. Returns false if that transaction cannot commit. */
    @Override
    public boolean recordReturn(Captured captured) {

        return unlessDoomed(() -> {
            if (captured.ending() != Ending.SUCCESS) {
                return keepRunning();
            }
            if (captured.later() != null) {
                return inserted(terms.get(), State.RESULT_TO_FOLLOW, null)
                        || store.inTransaction().completeAheadOfResult(terms.get());
            }
            completedWith = captured;
            return inserted(terms.get(), State.DONE, captured.result())
                    || store.inTransaction().complete(terms.get(), captured.result());
        });
    }

    /** Whatever has gone wrong, the transaction must not commit with a reservation alone. */
    @Override
    public void beforeCommit() {
        if (reservedIn != null) {
            unlessDoomed(() -> inserted(terms.get().lapsed(), State.CLAIMED, null));
        }
    }

    /** A record that is not done yet gets a further write after the commit, and that write shows whether the record is there. */
    @Override
    public void requireAbleToCommit() {
        if (completedWith != null && !store.inTransaction().holdForCommit(terms.get())) {
            throw recordHasGone();
        }
    }

    /** The method's own code is about to commit, maybe this transaction, which would end a reservation. */
    @Override
    public void beforeCommitByHand() {
        if (reservedIn != null && transaction.isActive()) {
            beforeCommit();
        }
    }

    /** False if the record has its row already. */
    private boolean inserted(Claim claim, State state, @Nullable Bytes result) {
        if (reservedIn == null) {
            return false;
        }
        reservedIn.insertReserved(claim, state, result);
        reservedIn = null;
        return true;
    }

    /** For a call that has failed, and whose transaction commits all the same. */
    @Override
    public void recordFailure(Captured captured, BooleanSupplier leavesNothing) {
        if (leavesNothing.getAsBoolean()) {
            unlessDoomed(() -> {
                giveBack();
                return true;
            });
        } else if (captured.later() != null) {
            recordReturn(captured);
        } else if (reservedIn == null && terms.get().retention().equals(Claim.FOREVER)) {
            // The row was written before the call's first step, with an expiry. A crash must not leave it so.
            unlessDoomed(() -> store.inTransaction().renew(terms.get().lapsed()));
        }
    }

    /** Repeats must wait from the commit until the final outcome. */
    private boolean keepRunning() {
        var unused = transaction.outcome.thenAccept(outcome -> {
            if (outcome != Outcome.ROLLED_BACK) {
                afterwards.startRenewing();
            }
        });
        return inserted(terms.get(), State.CLAIMED, null)
                || store.inTransaction().renew(terms.get());
    }

    private boolean unlessDoomed(BooleanSupplier write) {
        try {
            if (write.getAsBoolean()) {
                return true;
            }
        } catch (StoreException e) {
            if (!store.inTransaction().isDoomed(e)) {
                throw e;
            }
            transaction.doom();
            return false;
        }
        throw recordHasGone();
    }

    private static StoreException recordHasGone() {
        return StoreException.notApplied("The record has gone from its own transaction", null);
    }

    @Override
    public boolean settle(Settlement settlement) {
        if (givenBack && !transaction.outcome.isDone()) {
            // The caller's transaction still holds the id. If steps stand, the mark says so.
            return false;
        }
        Outcome outcome = transaction.outcome();
        if (outcome == Outcome.ROLLED_BACK || givenBack) {
            boolean freeAlready = settlement.fate() == Fate.FREED
                    && settlement.note() == null
                    && (previousOwner == null || outcome == Outcome.COMMITTED);
            // The mark says all that an unfinished record says. Much later, another run may have undone the steps.
            boolean onlyNow = settlement.fate() == Fate.UNFINISHED && previousOwner == null;
            AtomicBoolean tried = new AtomicBoolean();
            return freeAlready
                    || afterwards.settleIf(
                            () -> (onlyNow && tried.getAndSet(true)) || claimAgain(noteMeanwhile(settlement)),
                            settlement);
        }
        if (completedWith != null && Objects.equals(settlement.result(), completedWith.result())) {
            return outcome == Outcome.COMMITTED;
        }
        return afterwards.settle(settlement);
    }

    @Override
    public void withdrawRecord() {
        if (previousOwner == null) {
            afterwards.giveBack();
        }
    }

    /** A record that is about to be freed has left nothing, so a retry may go on if the node dies first. */
    private static @Nullable Note noteMeanwhile(Settlement settlement) {
        return (settlement.fate() == Fate.FREED && settlement.note() == null)
                ? Note.NONE.with(Standing.UNFINISHED)
                : settlement.note();
    }

    /** The claim, or the take-over, has gone with the transaction. False if a repeat has got there first. */
    private boolean claimAgain(@Nullable Note note) {
        // With its note at once: a crash before the next write would leave a call in doubt that is only unfinished.
        Claim noted = terms.get().withNote(note == null ? null : note.toBytes());
        ClaimResult result = Lease.whileBusy(() -> store.claim(noted));
        if (result instanceof ClaimResult.Busy) {
            throw StoreException.notApplied("A repeat holds the record in its transaction", null);
        }
        return result instanceof ClaimResult.Won
                || (result instanceof ClaimResult.Found found
                        && found.record().owner().equals(previousOwner)
                        && store.takeOver(noted, found.record().owner()));
    }
}

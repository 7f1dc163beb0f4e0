package io.idem.internal.blocking;

import io.idem.internal.blocking.Transaction.Outcome;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Fate;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoreException;
import io.idem.spi.TransactionalStore;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A record that is written in the method's transaction. It is claimed with no lease, so if that transaction commits
 * without the completion, as after a checked exception, a crash leaves the record in doubt and not free.
 */
final class TransactionalClaim implements Mode {

    private final TransactionalStore store;
    private final Claim claim;
    private final Transaction transaction;

    /** For what is written after the transaction. */
    private final Lease afterwards;

    private @Nullable UUID previousOwner;
    private boolean completed;
    private @Nullable Bytes writtenResult;

    TransactionalClaim(TransactionalStore store, Claim claim, Transaction transaction, Lease afterwards) {
        this.store = store;
        this.claim = claim;
        this.transaction = transaction;
        this.afterwards = afterwards;
    }

    @Override
    public ClaimResult claim() {
        return store.inTransaction().claim(claim.lapsed());
    }

    @Override
    public boolean takeOver(UUID previousOwner) {
        this.previousOwner = previousOwner;
        return store.inTransaction().takeOver(claim.lapsed(), previousOwner);
    }

    @Override
    public void giveBack() {
        store.inTransaction().release(claim.id(), claim.owner());
    }

    /** Writes what the method has returned into its transaction. Returns false if that transaction cannot commit. */
    boolean record(Captured captured) {
        if (captured.ending() == Ending.FAILURE) {
            return true;
        }
        TransactionalStore.InTransaction records = store.inTransaction();
        boolean written;
        try {
            if (captured.ending() == Ending.PENDING) {
                written = records.renew(claim);
                var unused = transaction.outcome.thenAccept(this::renewUnlessRolledBack);
            } else if (captured.later() != null) {
                written = records.completeAheadOfResult(claim);
            } else {
                written = records.complete(claim, captured.result());
                completed = written;
                writtenResult = captured.result();
            }
        } catch (StoreException e) {
            if (records.isDoomed(e)) {
                return false;
            }
            throw e;
        }
        if (!written) {
            throw StoreException.notApplied("The record has gone from its own transaction", null);
        }
        return true;
    }

    private void renewUnlessRolledBack(Outcome outcome) {
        if (outcome != Outcome.ROLLED_BACK) {
            afterwards.startRenewing();
        }
    }

    @Override
    public boolean apply(Fate fate, @Nullable Bytes result) {
        Outcome outcome = transaction.outcome();
        if (outcome == Outcome.ROLLED_BACK) {
            boolean asItShouldBe = fate == Fate.FREED && previousOwner == null;
            return !asItShouldBe && afterwards.applyIf(this::claimAgain, fate, result);
        }
        if (completed && Objects.equals(result, writtenResult)) {
            return outcome == Outcome.COMMITTED;
        }
        return afterwards.apply(fate, result);
    }

    /** The rollback has undone the claim, or the take-over. False if a repeat has got there first. */
    private boolean claimAgain() {
        ClaimResult result = store.claim(claim);
        if (result instanceof ClaimResult.Found found) {
            return found.record().owner().equals(previousOwner)
                    && store.takeOver(claim, found.record().owner());
        }
        return result instanceof ClaimResult.Won;
    }
}

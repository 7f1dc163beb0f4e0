package io.idem.internal.blocking;

import io.idem.IdempotencyException;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.blocking.Transaction.Fence;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.Fact;
import io.idem.internal.rules.Fate;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoreException;
import io.idem.spi.TransactionalStore;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A claim that commits by itself, and is renewed for as long as it is held. */
final class Lease implements Mode {

    private final IdempotencyStore store;
    private final Claim claim;
    private final Upkeep upkeep;
    private final Reporter reporter;
    private final AtomicBoolean lost = new AtomicBoolean();
    private Upkeep.@Nullable Renewal renewal;
    private volatile boolean ended;

    Lease(IdempotencyStore store, Claim claim, Upkeep upkeep, Reporter reporter) {
        this.store = store;
        this.claim = claim;
        this.upkeep = upkeep;
        this.reporter = reporter;
    }

    @Override
    public ClaimResult claim() {
        ClaimResult result =
                undoneIfUnanswered(() -> store.claim(claim), () -> store.release(claim.id(), claim.owner()));
        if (result instanceof ClaimResult.Won) {
            startRenewing();
        }
        return result;
    }

    @Override
    public boolean takeOver(UUID previousOwner) {
        // Undoing this must leave the doubt in place, not a free key.
        boolean taken =
                undoneIfUnanswered(() -> store.takeOver(claim, previousOwner), () -> store.renew(claim.lapsed()));
        if (taken) {
            startRenewing();
        }
        return taken;
    }

    synchronized void startRenewing() {
        if (!ended) {
            renewal = upkeep.keepRenewing(() -> checked(store.renew(claim) || ended));
        }
    }

    /**
     * In a transaction on the store's own database, the record stays held until the commit. Elsewhere it can only be
     * renewed just before, which leaves the commit a whole lease to get through.
     */
    Fence fence(CallContext context, Supplier<IdempotencyException> refusal) {
        return committing -> {
            boolean held = false;
            try {
                held = checked(
                        (store instanceof TransactionalStore table && committing.isOn(table.transactionResource()))
                                ? table.inTransaction().holdForCommit(claim)
                                : store.renew(claim));
            } catch (StoreException e) {
                throw new StoreUnavailable(e);
            } finally {
                context.noteIf(!held, Fact.FENCED);
            }
            if (!held) {
                throw refusal.get();
            }
        };
    }

    @Override
    public void giveBack() {
        apply(Fate.FREED, null);
    }

    @Override
    public boolean apply(Fate fate, @Nullable Bytes result) {
        return applyIf(() -> true, fate, result);
    }

    /** The same, after a step that must make the record this claim's first, and is retried with the write. */
    boolean applyIf(BooleanSupplier owned, Fate fate, @Nullable Bytes result) {
        stopRenewing();
        BooleanSupplier write = () -> owned.getAsBoolean() && write(fate, result);
        try {
            return write.getAsBoolean() && fate == Fate.DONE;
        } catch (RuntimeException e) {
            boolean kept = upkeep.backlog().add(write, result == null ? 0 : result.length());
            reporter.lastWriteFailed(claim, kept, e);
            return false;
        }
    }

    private boolean write(Fate fate, @Nullable Bytes result) {
        return switch (fate) {
            case DONE -> checked(store.complete(claim, result));
            case FREED -> store.release(claim.id(), claim.owner());
            case IN_DOUBT -> store.renew(claim.lapsed());
        };
    }

    private synchronized void stopRenewing() {
        ended = true;
        if (renewal != null) {
            renewal.stop();
        }
    }

    private boolean checked(boolean held) {
        if (!held && !lost.getAndSet(true)) {
            reporter.leaseLost(claim);
        }
        return held;
    }

    private <T> T undoneIfUnanswered(Supplier<T> write, BooleanSupplier undo) {
        try {
            return write.get();
        } catch (StoreException e) {
            if (e.mayHaveApplied()) {
                upkeep.backlog().undo(undo);
            }
            throw e;
        }
    }
}

package io.idem.internal.engine;

import io.idem.IdempotencyException;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.engine.Transaction.Fence;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.Fact;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Note;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoreException;
import io.idem.spi.TransactionalStore;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A claim that commits by itself, and is renewed for as long as it is held. */
final class Lease implements Mode {

    /** A store may take renewals and never this completion. The record must then fall in doubt, where an operator sees it. */
    private static final int LEASES_FOR_A_FAILING_WRITE = 3;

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

    /** Tries a claim a few times over. It is busy for a moment while a repeat looks at the id, or at one beside it. */
    static ClaimResult whileBusy(Supplier<ClaimResult> claim) {
        ClaimResult result = claim.get();
        for (long pause = 1; result instanceof ClaimResult.Busy && pause <= 64; pause *= 2) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
            result = claim.get();
        }
        return result;
    }

    @Override
    public ClaimResult claim(Bytes markId) {
        return store instanceof TransactionalStore table ? claimBy(() -> table.claim(claim, markId)) : claim();
    }

    ClaimResult claim() {
        return claimBy(() -> store.claim(claim));
    }

    private ClaimResult claimBy(Supplier<ClaimResult> write) {
        ClaimResult result = undoneIfUnanswered(write, () -> store.release(claim.id(), claim.owner()));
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
            renewal = upkeep.keepRenewing(() -> renew() || (!ended && checked(false)));
        }
    }

    /** Without the note, so that a slow renewal cannot put an old one back. */
    private boolean renew() {
        return store.renew(claim.withNote(null));
    }

    boolean rewrite(Bytes note) {
        return checked(store.renew(claim.withNote(note)));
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
                                : renew());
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
    public boolean isOutsideTransaction() {
        return true;
    }

    @Override
    public void giveBack() {
        apply(Settlement.FREED);
    }

    @Override
    public boolean apply(Settlement settlement) {
        return applyIf(() -> true, settlement);
    }

    /** The same, after a step that must make the record this claim's first, and is retried with the write. */
    boolean applyIf(BooleanSupplier owned, Settlement settlement) {
        ended = true;
        // A write that waits for a connection, or in the backlog, must not let the lease lapse, unless it is to do just
        // that.
        if (settlement.fate() != Fate.DONE && settlement.fate() != Fate.FREED) {
            stopRenewing();
        }
        BooleanSupplier write = () -> {
            boolean written = owned.getAsBoolean() && write(settlement);
            stopRenewing();
            return written;
        };
        try {
            return write.getAsBoolean() && settlement.fate() == Fate.DONE;
        } catch (RuntimeException e) {
            boolean retried = upkeep.backlog()
                    .add(
                            write,
                            settlement.result() == null
                                    ? 0
                                    : settlement.result().length());
            stopRenewingAfter(retried ? LEASES_FOR_A_FAILING_WRITE : 0);
            reporter.lastWriteFailed(claim, retried, e);
            return false;
        } catch (Error e) {
            stopRenewing();
            throw e;
        }
    }

    private boolean write(Settlement settlement) {
        Note note = settlement.note();
        return switch (settlement.fate()) {
            case DONE -> checked(store.complete(claim, settlement.result()));
            case FREED -> store.release(claim.id(), claim.owner());
            case IN_DOUBT, UNFINISHED -> store.renew(claim.lapsed().withNote(note == null ? null : note.toBytes()));
        };
    }

    private synchronized void stopRenewingAfter(int leases) {
        if (renewal != null) {
            renewal.stopAfter(leases);
        }
    }

    private synchronized void stopRenewing() {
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

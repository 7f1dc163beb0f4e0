package io.idem.internal.hold;

import io.idem.IdempotencyException;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Note;
import io.idem.internal.store.Refuse;
import io.idem.internal.transaction.Fence;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.work.Captured;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import io.idem.spi.TransactionalStore;
import java.time.Instant;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A claim that commits by itself, and is renewed for as long as it is held. */
public final class Lease implements Hold {

    /** A store may take renewals and never this completion. The record must then fall in doubt, where an operator sees it. */
    private static final int LEASES_FOR_A_FAILING_WRITE = 3;

    private static final int TRIES_FOR_A_NEW_OWNER = 3;

    private final IdempotencyStore store;

    /** Asked before each write, because a call's record loses its expiry when the call begins a step. */
    private final Supplier<Claim> terms;

    /** The database's name, where an application has several. */
    private final String route;

    private final Upkeep upkeep;
    private final Reporter reporter;
    private final AtomicBoolean lost = new AtomicBoolean();
    private Upkeep.@Nullable Renewal renewal;
    private volatile boolean ended;

    /** Set once the record has been written {@linkplain #rewriteAsNewOwner under a new owner}. */
    private volatile @Nullable UUID newOwner;

    public Lease(IdempotencyStore store, String route, Supplier<Claim> terms, Upkeep upkeep, Reporter reporter) {
        this.store = store;
        this.route = route;
        this.terms = terms;
        this.upkeep = upkeep;
        this.reporter = reporter;
    }

    private Claim terms() {
        UUID owner = newOwner;
        return owner == null ? terms.get() : terms.get().withOwner(owner);
    }

    /** Tries a claim a few times over. It is busy for a moment while a repeat looks at the id, or at one beside it. */
    public static ClaimResult whileBusy(Supplier<ClaimResult> claim) {
        ClaimResult result = claim.get();
        for (long pause = 1; result instanceof ClaimResult.Busy && pause <= 64; pause *= 2) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
            result = claim.get();
        }
        return result;
    }

    @Override
    public ClaimResult claim(Bytes markId) {
        return store instanceof TransactionalStore table ? claimBy(() -> table.claim(terms(), markId)) : claim();
    }

    public ClaimResult claim() {
        return claimBy(() -> store.claim(terms()));
    }

    private ClaimResult claimBy(Supplier<ClaimResult> write) {
        Claim claim = terms();
        ClaimResult result = undoneIfUnanswered(write, () -> store.release(claim.id(), claim.owner()));
        if (result instanceof ClaimResult.Won) {
            startRenewing();
        }
        return result;
    }

    @Override
    public boolean takeOver(UUID previousOwner) {
        Claim claim = terms();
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
        return store.renew(terms().withNote(null));
    }

    /** Writes the present terms at once, and the note if there is one. False if the record has been lost. */
    public boolean rewrite(@Nullable Bytes note) {
        return checked(store.renew(terms().withNote(note)));
    }

    /**
     * Like {@link #rewrite}, for a note that nobody may miss. A take-over checks only the owner. So a run that has read the
     * old note, and has paused before its take-over, would overwrite the new note unread if the owner stayed the same.
     */
    public boolean rewriteAsNewOwner(Bytes note) {
        stopRenewing();
        boolean written = checked(replaceOwner(terms().withNote(note)));
        if (written) {
            startRenewing();
        }
        return written;
    }

    /** It is safe to run again after a lost reply, because the new owner is computed from the old one. */
    private boolean replaceOwner(Claim claim) {
        UUID old = claim.owner();
        Claim next = claim.withOwner(new UUID(old.getMostSignificantBits(), old.getLeastSignificantBits() + 1));
        // A store lets only a lapsed record be taken over, and a renewal that was under way may start the lease again.
        for (int tries = 0; tries < TRIES_FOR_A_NEW_OWNER; tries++) {
            boolean held = store.renew(claim.lapsed());
            if (store.takeOver(next, old)) {
                newOwner = next.owner();
                return true;
            }
            if (!held) {
                break;
            }
        }
        return false;
    }

    /**
     * In a transaction on the store's own database, the record stays held until the commit. Elsewhere it can only be
     * renewed just before, which leaves the commit a whole lease to get through.
     */
    public Fence fence(Supplier<IdempotencyException> refusal) {
        return committing -> {
            boolean held = Refuse.ifStoreFails(() -> checked(
                    (store instanceof TransactionalStore table && committing.isOn(table.transactionResource()))
                            ? table.inTransaction().holdForCommit(terms())
                            : renew()));
            if (!held) {
                throw refusal.get();
            }
        };
    }

    @Override
    public boolean isInTransaction() {
        return false;
    }

    @Override
    public boolean canVanish() {
        return false;
    }

    @Override
    public boolean writeTerms() {
        return rewrite(terms().note());
    }

    @Override
    public boolean recordWithCommit(Captured returned, Consumer<StoreException> whenRefused) {
        return false;
    }

    /** A leased record is written only when its fate is known. */
    @Override
    public boolean recordReturn(Captured returned) {
        return true;
    }

    @Override
    public void recordFailure(Captured failed, BooleanSupplier leavesNothing) {}

    @Override
    public void beforeCommit() {}

    @Override
    public void requireAbleToCommit() {}

    @Override
    public void beforeCommitByHand() {}

    @Override
    public boolean canSettleNow() {
        return true;
    }

    @Override
    public boolean isCommittedWith(Captured returned) {
        return false;
    }

    /** The record stays running until that transaction ends, so the same call in it would wait for ever. */
    @Override
    public void awaitEndOf(Transaction open, CompletableFuture<Captured> finalOutcome) {
        var unused = finalOutcome.thenAccept(last -> open.remember(
                last.ending() == Ending.SUCCESS
                        ? StoredRecord.done(terms(), last.result(), Instant.EPOCH, Instant.EPOCH)
                        : StoredRecord.running(terms().lapsed().withNote(null), Instant.EPOCH, Instant.EPOCH)));
    }

    @Override
    public void giveBack() {
        settle(Settlement.FREED);
    }

    @Override
    public boolean settle(Settlement settlement) {
        return settleIf(() -> true, settlement);
    }

    /** Claims the record again after a rollback, and then writes its fate. Both are retried together. */
    boolean settleIf(BooleanSupplier claimAgain, Settlement settlement) {
        ended = true;
        // A write that waits for a connection, or in the backlog, must not let the lease lapse, unless it is to do just
        // that.
        if (settlement.fate() != Fate.DONE && settlement.fate() != Fate.FREED) {
            stopRenewing();
        }
        int size = settlement.result() == null ? 0 : settlement.result().length();
        return endWith(() -> claimAgain.getAsBoolean() && write(settlement), size);
    }

    /** Makes the lease's last write, which is kept and retried if the store does not take it. False unless it is made now. */
    public boolean endWith(BooleanSupplier lastWrite, int resultBytes) {
        ended = true;
        BooleanSupplier write = () -> {
            boolean written = lastWrite.getAsBoolean();
            stopRenewing();
            if (!written) {
                lost.set(true);
            }
            return written;
        };
        try {
            return write.getAsBoolean();
        } catch (RuntimeException e) {
            boolean retried = upkeep.backlog().add(route, write, resultBytes);
            stopRenewingAfter(retried ? LEASES_FOR_A_FAILING_WRITE : 0);
            reporter.lastWriteFailed(terms(), retried, e);
            return false;
        } catch (Error e) {
            stopRenewing();
            throw e;
        }
    }

    private boolean write(Settlement settlement) {
        Claim claim = terms();
        Note note = settlement.note();
        return switch (settlement.fate()) {
            case DONE -> checked(store.complete(claim, settlement.result()));
            case FREED -> note == null ? store.release(claim.id(), claim.owner()) : FreedKeys.free(store, claim);
            case IN_DOUBT, UNFINISHED -> {
                Claim last = claim.lapsed().withNote(note == null ? null : note.toBytes());
                yield (note != null && note.forbidsBooking()) ? replaceOwner(last) : store.renew(last);
            }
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

    /** Whether a write has shown that the record is no longer this lease's. */
    public boolean isLost() {
        return lost.get();
    }

    /** A leased record is never made anew. */
    @Override
    public void withdrawRecord() {}

    private boolean checked(boolean held) {
        if (!held && !lost.getAndSet(true)) {
            reporter.leaseLost(terms());
        }
        return held;
    }

    private <T> T undoneIfUnanswered(Supplier<T> write, BooleanSupplier undo) {
        try {
            return write.get();
        } catch (StoreException e) {
            if (e.mayHaveApplied()) {
                upkeep.backlog().undo(route, undo);
            }
            throw e;
        }
    }
}

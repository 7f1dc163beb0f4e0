package io.idem.internal.engine;

import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.ResourceBusy;
import io.idem.internal.hold.Hold;
import io.idem.internal.hold.Lease;
import io.idem.internal.hold.Locks;
import io.idem.internal.hold.RedisShortcut;
import io.idem.internal.hold.TransactionalClaim;
import io.idem.internal.rules.HoldChoice;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.store.RecordCache;
import io.idem.internal.store.TableStore;
import io.idem.internal.transaction.Fence;
import io.idem.internal.transaction.Transaction;
import io.idem.spi.Bytes;
import io.idem.spi.StoredRecord;
import io.idem.spi.TransactionalStore;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What an attempt must get before its method may run, and gives up afterwards: its way past Redis, its resource lock,
 * and its record. It never waits for another call with its key. It reports what stood in the way instead.
 */
final class Admission {

    sealed interface Result {

        record Claimed(Hold hold) implements Result {}

        record Refused(Obstacle obstacle) implements Result {}

        /** Nothing stands in the way so far. The claim itself is made inside the method's transaction. */
        record Deferred() implements Result {}
    }

    /** The claim's id among those of all databases. */
    final Bytes qualifiedId;

    private final Engine engine;
    private final GuardedCall call;
    private final CallRun run;
    private final Claiming claiming;
    private final @Nullable RedisShortcut redis;

    /** Null for a store whose records cannot commit with the application's rows. */
    private final @Nullable TransactionalStore table;

    private Locks.@Nullable Held lock;
    private boolean claimedInTransaction;

    Admission(Engine engine, GuardedCall call, CallRun run) {
        this.engine = engine;
        this.call = call;
        this.run = run;
        this.claiming = new Claiming(run);
        this.qualifiedId = ChosenStores.qualify(run.claim.id(), run.store);
        this.table = run.store instanceof TransactionalStore joining ? joining : null;
        RecordCache cache = engine.stores.cacheBefore(run.store);
        this.redis = cache == null ? null : new RedisShortcut(cache, engine.upkeep, run.claim, qualifiedId);
    }

    /** Does all that needs no transaction. For a leased call that includes the claim. */
    Result beforeTransaction() {
        Obstacle onThisNode = obstacleOnThisNode();
        if (onThisNode != null) {
            return new Result.Refused(onThisNode);
        }
        boolean isOpenAlready = transactionOnStore() != null;
        HoldChoice choice = choose(
                isOpenAlready
                        ? HoldChoice.Transaction.ON_STORES_DATABASE
                        : call.hasTransactionAdvice()
                                ? HoldChoice.Transaction.NOT_YET_BEGUN
                                : HoldChoice.Transaction.NONE_OR_ELSEWHERE);
        // In a caller's transaction Redis would save no connection, and could hide that transaction's own record.
        boolean joinsCaller = isOpenAlready && choice == HoldChoice.TRANSACTION;
        StoredRecord cached = redis == null || joinsCaller ? null : redis.screen();
        Obstacle obstacle = cached != null ? claiming.obstacleOf(cached) : takeLock();
        if (obstacle != null) {
            return new Result.Refused(obstacle);
        }
        return choice == HoldChoice.LEASE ? claimLease() : new Result.Deferred();
    }

    /** Makes the claim that was deferred, now that the method's transaction is known. */
    Result insideTransaction() {
        Transaction onStore = transactionOnStore();
        Transaction innermost = engine.transactions.current();
        // The method's own transaction is on another database, and commits whatever becomes of the caller's.
        boolean elsewhere = call.hasTransactionAdvice()
                && innermost != null
                && innermost != onStore
                && innermost.isInnermostAdvised();
        HoldChoice choice = choose(
                onStore == null || elsewhere
                        ? HoldChoice.Transaction.NONE_OR_ELSEWHERE
                        : HoldChoice.Transaction.ON_STORES_DATABASE);
        return choice == HoldChoice.LEASE ? claimLease() : claimIn(Objects.requireNonNull(onStore));
    }

    private HoldChoice choose(HoldChoice.Transaction transaction) {
        HoldChoice.Store store = table == null
                ? HoldChoice.Store.STANDS_APART
                : table instanceof TableStore own && own.hasOneWriter()
                        ? HoldChoice.Store.JOINS_WITH_ONE_WRITER
                        : HoldChoice.Store.JOINS_TRANSACTIONS;
        return HoldChoice.of(store, run.declared, transaction);
    }

    private Result claimLease() {
        Lease lease = newLease();
        Result result = claiming.with(lease);
        if (result instanceof Result.Claimed && run.arrival.mayTakeOver()) {
            run.addLeaseFence(lease.fence(InFlight::new));
        }
        return result;
    }

    private Result claimIn(Transaction transaction) {
        claimedInTransaction = true;
        boolean begunForCall = transaction != run.enclosingTransaction
                && transaction.parent == null
                && call.hasTransactionAdvice()
                && transaction.isInnermostAdvised();
        return claiming.with(new TransactionalClaim(
                Objects.requireNonNull(table), run::termsInTransaction, transaction, begunForCall, newLease()));
    }

    private Lease newLease() {
        return new Lease(run.store, run.journal().route(), run::terms, engine.upkeep, engine.reporter);
    }

    /** What is known without asking a store. */
    private @Nullable Obstacle obstacleOnThisNode() {
        Transaction enclosing = run.enclosingTransaction;
        if (enclosing != null) {
            StoredRecord pending = enclosing.recordOf(run.claim.id());
            return pending == null ? null : claiming.obstacleOf(pending);
        }
        // The table would say the same, and a crowd of repeats would take the pool's connections to hear it.
        return engine.uncommitted.contains(qualifiedId) ? Obstacle.BUSY : null;
    }

    /** Takes the call's lock if it has one, unless the call's record answers it without the lock. */
    private @Nullable Obstacle takeLock() {
        String name = call.options().lock();
        if (name == null) {
            return null;
        }
        String resource = engine.locks.identities().inTenant(name);
        Fence held = engine.calls.lockOn(resource);
        if (held == null) {
            held = engine.transactions.lockOn(resource);
        }
        if (held != null) {
            run.addLeaseFence(held);
            return null;
        }
        Obstacle answered = claiming.answerOfRecord();
        return answered != null ? answered : acquire(resource);
    }

    private @Nullable Obstacle acquire(String resource) {
        Lease lease;
        try {
            lease = engine.locks.acquire(run.store, resource, run.claim.id());
        } catch (ResourceBusy busy) {
            // The first call may have finished while others kept the lock from this one.
            return Optional.ofNullable(claiming.answerOfRecord()).orElseThrow(() -> busy);
        }
        if (lease == null) {
            return Obstacle.BUSY;
        }
        lock = new Locks.Held(resource, lease);
        run.locked(lock);
        run.addLeaseFence(lock.fence());
        return null;
    }

    /** Whether the caller's transaction has locked the record that stood in the way, so that its owner cannot finish. */
    boolean holdsUpOwnerOf(Obstacle obstacle) {
        return claimedInTransaction
                && obstacle.record() != null
                && transactionOnStore() != null
                && Objects.requireNonNull(table).inTransaction().locksWhatItFinds();
    }

    /** The open transaction on the store's own database, if there is one. */
    @Nullable
    Transaction transactionOnStore() {
        return table == null ? null : engine.transactions.currentOn(table.transactionResource());
    }

    /** Whether {@link #leaveAfter} has neither Redis nor a lock to leave. */
    boolean hasNothingToLeave() {
        return redis == null && lock == null;
    }

    /** The table has committed this result, so Redis may answer the repeats. */
    void copyToRedis(@Nullable Bytes result) {
        if (redis != null) {
            redis.copy(run.claim, result);
        }
    }

    /**
     * Leaves Redis once the record is settled, and the lock once the outermost transaction has ended as well.
     *
     * @param met another call's record that stood in the way, which Redis may keep for the next repeat
     */
    void leaveAfter(CompletableFuture<?> settled, @Nullable StoredRecord met) {
        CompletableFuture<?> left = settled.whenComplete((result, failure) -> leaveRedis(met));
        var unused = (lock == null ? left : unlockAfter(left, lock)).whenComplete((result, failure) -> {
            if (failure != null) {
                engine.reporter.notSettled(run.claim, failure);
            }
        });
    }

    private CompletableFuture<?> unlockAfter(CompletableFuture<?> settled, Locks.Held held) {
        Transaction outermost = engine.transactions.outermost();
        CompletableFuture<?> over = settled;
        if (outermost != null) {
            outermost.locks.put(held.resource(), held.fence());
            over = CompletableFuture.allOf(settled, outermost.outcome);
        }
        return over.whenComplete((result, failure) -> held.lease().giveBack());
    }

    private void leaveRedis(@Nullable StoredRecord met) {
        if (redis != null) {
            if (met != null) {
                redis.copy(met);
            }
            redis.leave();
        }
    }
}

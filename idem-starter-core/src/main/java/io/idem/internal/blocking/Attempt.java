package io.idem.internal.blocking;

import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.blocking.Transaction.Outcome;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Fact;
import io.idem.internal.rules.Failures;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Verdict;
import io.idem.spi.Claim;
import io.idem.spi.StoreException;
import io.idem.spi.TransactionalStore;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.CannotCreateTransactionException;

/**
 * One try at a call: claim, run, settle. It has a part outside the method's transaction, {@link #run}, and a part
 * inside, {@link #pass}.
 */
final class Attempt implements GuardedCall.Gate {

    private final Engine engine;
    private final GuardedCall call;
    private final CallContext context;
    private final Admission admission;
    private final Results.Capture capture;

    /** Set on the try after a unique-index violation, which only asks {@code recover}. */
    private final @Nullable Throwable violation;

    private @Nullable Captured captured;
    private @Nullable Object value;

    /** On a broken connection the rollback fails too, and Spring throws that failure in place of the store's. */
    private @Nullable StoreException storeFailure;

    Attempt(Engine engine, GuardedCall call, Claim claim, @Nullable Throwable violation) {
        this.engine = engine;
        this.call = call;
        this.violation = violation;
        this.context = new CallContext(call, engine.transactions);
        this.capture = call.results().capture(context, call::declines);
        this.admission = new Admission(engine, call, claim, context);
    }

    Attempt run() throws Throwable {
        engine.transactions.enter(context);
        try {
            if (admission.beforeTransaction()) {
                value = capture.handOver(call.advice().proceedTo(this));
            }
            return this;
        } catch (Throwable failure) {
            throw failed(failure);
        } finally {
            engine.transactions.exit(context);
            settle();
        }
    }

    @Override
    public @Nullable Object pass(GuardedCall.Body body) throws Throwable {
        try {
            Mode mode = admission.insideTransaction();
            if (mode == null) {
                leaveTransactionIdle();
                // No exception: that would mark a caller's transaction rollback-only.
                return null;
            }
            Object result = mode instanceof TransactionalClaim ? announced(body) : recoverOrRun(body);
            beforeCommit(mode, result);
            return result;
        } catch (StoreException e) {
            storeFailure = e;
            throw e;
        }
    }

    private void leaveTransactionIdle() {
        Transaction own = engine.transactions.current();
        if (own != null && call.hasTransactionAdvice() && own.isInnermostAdvised() && own != admission.callers) {
            own.idle = true;
        }
    }

    private @Nullable Object announced(GuardedCall.Body body) throws Throwable {
        boolean added = engine.uncommitted.add(admission.qualifiedId);
        try {
            return recoverOrRun(body);
        } finally {
            if (added) {
                engine.uncommitted.remove(admission.qualifiedId);
            }
        }
    }

    private @Nullable Object recoverOrRun(GuardedCall.Body body) throws Throwable {
        GuardedCall.Recovery recovery = call.options().recovery();
        if (recovery != null && (context.has(Fact.TOOK_OVER) || violation != null)) {
            GuardedCall.Body found = recovery.lookUp();
            if (found != null) {
                return found.run();
            }
            context.note(Fact.RECOVERED_NOTHING);
        }
        if (violation != null) {
            throw violation;
        }
        context.note(Fact.ENTERED);
        return body.run();
    }

    private void beforeCommit(Mode mode, @Nullable Object result) {
        Transaction transaction = context.transaction;
        Ending ending = capture.judge(result);
        captured = Captured.of(ending, null); // Stands if the flush fails.
        if (transaction == null || transaction.execution.isRollbackOnly()) {
            captured = capture.returned(result, ending, false);
            return;
        }
        if (ending == Ending.SUCCESS) {
            transaction.flush();
        }
        Captured first = capture.returned(result, ending, mode instanceof TransactionalClaim);
        captured = first;
        // Whatever the method's rollback rules say, its rows must not commit without the record.
        boolean mayCommit = false;
        try {
            mayCommit = !context.mustRollBack(first.ending())
                    && (!(mode instanceof TransactionalClaim joined) || joined.record(first));
        } finally {
            if (!mayCommit) {
                transaction.markRollbackOnly(call.hasTransactionAdvice());
            }
        }
    }

    private Throwable failed(Throwable failure) {
        engine.transactions.endSilentOnes();
        if (Failures.isRefusedCommit(failure)) {
            Transaction transaction = context.transaction;
            if (transaction == null || !transaction.commitWasRefused()) {
                context.commitWasRefused();
            }
        }
        if (captured == null && admission.mode != null) {
            captured = context.has(Fact.ENTERED) ? capture.threw(failure) : Captured.failure(failure);
        }
        if (storeFailure != null) {
            return new StoreUnavailable(storeFailure);
        }
        boolean noDatabase = failure instanceof CannotCreateTransactionException
                && !ran()
                && engine.stores.truth() instanceof TransactionalStore;
        return failure instanceof StoreException || noDatabase ? new StoreUnavailable(failure) : failure;
    }

    /** Writes the record's fate once the last word and the transaction's outcome are there, maybe on another thread. */
    private void settle() {
        Mode mode = admission.mode;
        CompletableFuture<?> settled = mode == null
                ? CompletableFuture.completedFuture(this)
                : settle(mode, Objects.requireNonNullElseGet(captured, () -> Captured.of(Ending.FAILURE, null)));
        var unused = admission.leaveAfter(settled).whenComplete((result, failure) -> {
            if (failure != null) {
                engine.reporter.notSettled(admission.claim, failure);
            }
        });
    }

    private CompletableFuture<?> settle(Mode mode, Captured first) {
        // A capture that breaks must not leave the lease renewed for ever, nor free the key.
        CompletableFuture<Captured> lastWord = first.lastWord().exceptionally(broken -> {
            engine.reporter.notSettled(admission.claim, broken);
            context.note(Fact.NO_ANSWER);
            return Captured.failure(broken);
        });
        Transaction transaction = context.transaction;
        if (transaction == null || (mode instanceof Lease && first.ending() == Ending.DECLINE)) {
            return lastWord.thenAccept(last -> applyFate(mode, first, last, null));
        }
        if (!transaction.outcome.isDone()) {
            Transaction open = transaction.openOne();
            open.fences.addAll(context.fences);
            if (mode instanceof Lease && first.later() == null) {
                open.remember(admission.claim, first);
            }
        }
        return lastWord.thenAcceptBoth(
                transaction.outcome, (last, told) -> applyFate(mode, first, last, transaction.outcome()));
    }

    private void applyFate(Mode mode, Captured first, Captured last, @Nullable Outcome outcome) {
        Fate fate = context.fate(first, last, outcome);
        admission.apply(mode, fate, last.result());
        if (fate == Fate.IN_DOUBT) {
            engine.reporter.leftInDoubt(admission.claim);
        } else if (fate == Fate.DONE && last.fullerResult() != null) {
            var unused = last.fullerResult().thenAccept(fuller -> admission.apply(mode, fate, fuller));
        }
    }

    /** The value of this run or of the first. Throws the refusal that the attempt has met. */
    Engine.Answer answer() {
        Admission.Obstacle obstacle = admission.obstacle;
        if (obstacle == null) {
            return new Engine.Answer(value, false);
        }
        if (obstacle.verdict() != Verdict.REPLAY) {
            throw obstacle.refusal();
        }
        return new Engine.Answer(
                call.results().replay(Objects.requireNonNull(obstacle.record()).result()), true);
    }

    /** Whether the application's code was called. */
    boolean ran() {
        return context.has(Fact.ENTERED) || context.has(Fact.TOOK_OVER) || violation != null;
    }

    boolean isWorthRepeating() {
        Admission.Obstacle obstacle = admission.obstacle;
        return obstacle != null && obstacle.verdict() == Verdict.WAIT && !admission.holdsUpTheOwner();
    }

    /** Whether the run hit a unique index and its transaction is over, so that {@code recover} can be asked. */
    boolean hitUniqueIndex(Throwable failure) {
        Transaction transaction = context.transaction;
        boolean threw = captured != null && captured.failure() != null;
        return context.has(Fact.ENTERED)
                && context.has(Fact.RECOVERS)
                && (transaction == null
                        || (transaction.outcome.isDone() && (threw || transaction.outcome() == Outcome.ROLLED_BACK)))
                && Failures.isUniqueViolation(failure);
    }
}

package io.idem.internal.effect;

import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.internal.codec.Encryption;
import io.idem.internal.key.Identity;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Observation;
import io.idem.internal.transaction.Fence;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.transaction.Transactions;
import io.idem.internal.work.CaptureContext;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * One run of a call or of a step, as the threads that work for it see it. It has a log of what it writes and sends, and
 * fences that guard its commits. Its subclasses decide what must happen before an effect.
 */
public abstract class Run implements CaptureContext {

    public final Identity identity;
    public final EffectLog effects = new EffectLog();
    public final Encryption.Envelope envelope;

    /** The transaction that was open when the run began. */
    public final @Nullable Transaction enclosingTransaction;

    protected final CallStack calls;
    protected final Transactions transactions;

    private final List<Fence> fences = new CopyOnWriteArrayList<>();
    private volatile boolean workHasBegun;
    private volatile boolean followedToOtherThreads;
    private volatile boolean ended;
    private volatile boolean mayNotAct;

    protected Run(Identity identity, Encryption.Envelope envelope, CallStack calls, Transactions transactions) {
        this.identity = identity;
        this.envelope = envelope;
        this.calls = calls;
        this.transactions = transactions;
        this.enclosingTransaction = transactions.current();
    }

    /** The transaction that the work runs in. A step has none, since no rollback around a step undoes it. */
    public @Nullable Transaction transaction() {
        return null;
    }

    /** Whether the run's record commits or vanishes with {@link #transaction}. */
    public boolean hasRecordInTransaction() {
        return false;
    }

    /** The fence of the lock that this run has taken on the resource, if it has. */
    protected @Nullable Fence lockOn(String resource) {
        return null;
    }

    /** Whether {@link #beforeEffect} may wait for the store. */
    protected boolean needsMarks() {
        return false;
    }

    /** Makes sure that a repeat learns of the effect even after a crash. It throws a refusal if it cannot. */
    public void beforeEffect(Effect.Name name) {}

    /** The run's own code is about to commit a connection. */
    protected void beforeCommitByHand() {}

    /** Whether the work may write in a transaction that was open before it. A step may not, and throws at the attempt. */
    protected abstract boolean sharesEnclosingTransaction();

    /** If a header has a step key that this run trusts the other service to honour: what to call if the request is refused. */
    protected @Nullable Runnable useOfStepKeyIn(Collection<? extends Collection<String>> headers) {
        return null;
    }

    /** The call's steps are being undone. From now on this run starts no step, request or commit. */
    public final void forbidActing() {
        mayNotAct = true;
    }

    public final boolean mayAct() {
        return !mayNotAct;
    }

    /** Throws a refusal after {@link #forbidActing}. */
    protected final void requireMayAct() {
        if (mayNotAct) {
            throw new OutcomeUnknown();
        }
    }

    /** Until then, what happens on the run's thread is idem's own doing, or that of {@code recover}. */
    public final void beginWork() {
        workHasBegun = true;
    }

    public final boolean hasBegunWork() {
        return workHasBegun;
    }

    /** A reactive run has ended, so a thread that still knows of it no longer works for it. */
    public final void end() {
        ended = true;
    }

    public final boolean hasEnded() {
        return ended;
    }

    public final List<Fence> fences() {
        return fences;
    }

    /** Adds a fence that checks a lease. The rules must know if that fence has stopped a commit. */
    public final void addLeaseFence(Fence fence) {
        fences.add(committing -> {
            try {
                fence.check(committing);
            } catch (RuntimeException | Error stopped) {
                effects.note(Observation.FENCED);
                throw stopped;
            }
        });
    }

    /**
     * What idem has seen of the run.
     *
     * @param first how the work ended at first
     * @param committing whether to take it that the writes which wait for a commit will get one
     */
    public final Set<Observation> observations(Ending first, boolean committing) {
        Set<Observation> seen = effects.observations(committing);
        if (first == Ending.PENDING && !followedToOtherThreads) {
            seen.add(Observation.UNFOLLOWED);
        }
        return seen;
    }

    /** Called on the run's thread when its caller is about to get this failure. */
    public final void noteFailureForCaller(Throwable failure) {
        Frame outer = Objects.requireNonNull(calls.top()).outer();
        if (outer != null && identity.keyed()) {
            // This run's own record says what the failure has left, so the run around it need not.
            outer.accountFor(failure);
        }
        transactions.endSilentOnes();
        effects.commitMayHaveFailedWith(failure, transaction());
    }

    @Override
    public final boolean encryptsItsResult() {
        return envelope.encrypts();
    }

    @Override
    public final void enterThread() {
        followedToOtherThreads = true;
        calls.enter(this);
    }

    @Override
    public final void leaveThread() {
        calls.exit();
    }

    @Override
    public final void noteUnfollowed() {
        effects.note(Observation.UNFOLLOWED);
    }
}

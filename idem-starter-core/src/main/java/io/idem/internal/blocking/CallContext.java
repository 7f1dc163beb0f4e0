package io.idem.internal.blocking;

import io.idem.WhenInDoubt;
import io.idem.internal.blocking.Transaction.Fence;
import io.idem.internal.blocking.Transaction.Outcome;
import io.idem.internal.key.Identity;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.Fact;
import io.idem.internal.rules.Failures;
import io.idem.internal.rules.Fate;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** One attempt at a call, as the threads that run it see it: what is known about it, and what guards its commits. */
public final class CallContext {

    final Identity identity;
    final List<Fence> fences = new CopyOnWriteArrayList<>();

    /** The resource lock that this attempt has taken. */
    volatile Locks.@Nullable Held lock;

    /** The transaction that the method runs in. */
    volatile @Nullable Transaction transaction;

    private final GuardedCall call;
    private final Transactions transactions;
    private final Set<Fact> facts = EnumSet.noneOf(Fact.class);
    private final long commitsBefore;
    private int lostCommits;
    private volatile boolean carried;

    CallContext(GuardedCall call, Transactions transactions) {
        this.call = call;
        this.identity = call.identity();
        this.transactions = transactions;
        this.commitsBefore = transactions.commits();
        noteIf(!call.options().inDoubtFor().isEmpty(), Fact.DECLARES_EFFECT);
        noteIf(call.options().recovery() != null, Fact.RECOVERS);
        noteIf(call.options().whenInDoubt() == WhenInDoubt.RERUN, Fact.RERUNS);
    }

    /** Carries the call's asynchronous work to this thread, whose commits then count as the call's. */
    public void enterThread() {
        carried = true;
        transactions.enter(this);
    }

    public void leaveThread() {
        transactions.exit(this);
    }

    void note(Fact fact) {
        noteIf(true, fact);
    }

    synchronized void noteIf(boolean holds, Fact fact) {
        if (holds) {
            facts.add(fact);
        }
    }

    synchronized boolean has(Fact fact) {
        return facts.contains(fact);
    }

    synchronized boolean mustRollBack(Ending ending) {
        return Fate.mustRollBack(ending, facts);
    }

    synchronized void sawEndOf(Transaction ended, Outcome outcome) {
        if (ended != transaction) {
            noteIf(outcome == Outcome.COMMITTED, Fact.OTHER_COMMITTED);
            noteIf(outcome == Outcome.ROLLED_BACK, Fact.OTHER_ROLLED_BACK);
            lostCommits += outcome == Outcome.UNKNOWN ? 1 : 0;
        }
    }

    /** The last commit that seemed lost was refused, as the exception that came of it shows. */
    synchronized void commitWasRefused() {
        if (lostCommits > 0) {
            lostCommits--;
            note(Fact.OTHER_ROLLED_BACK);
        }
    }

    /**
     * Adds what the call's end shows, and asks the rules.
     *
     * @param outcome that of the transaction that the method ran in, if there was one
     */
    synchronized Fate fate(Captured first, Captured last, @Nullable Outcome outcome) {
        noteIf(outcome == Outcome.COMMITTED, Fact.COMMITTED);
        noteIf(outcome == Outcome.ROLLED_BACK, Fact.ROLLED_BACK);
        noteIf(outcome == Outcome.UNKNOWN, Fact.COMMIT_LOST);
        noteIf(first.ending() == Ending.SUCCESS, Fact.SUCCEEDED);
        noteIf(last.ending() != Ending.SUCCESS && last.result() != null, Fact.CLIENT_ERROR);
        // Nothing says which threads a future's work runs on, so any commit in the meantime may be its own.
        noteIf(
                first.ending() == Ending.PENDING && !carried && transactions.commits() != commitsBefore,
                Fact.OTHER_COMMITTED);
        Throwable failure = last.failure();
        boolean rolledBack = has(Fact.ROLLED_BACK) || has(Fact.OTHER_ROLLED_BACK);
        noteIf(
                lostCommits > 0
                        || (failure != null
                                && Failures.leavesDoubt(failure, call.options().inDoubtFor(), rolledBack)),
                Fact.NO_ANSWER);
        return Fate.of(last.ending(), facts);
    }
}

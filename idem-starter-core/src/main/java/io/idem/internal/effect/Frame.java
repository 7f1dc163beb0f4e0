package io.idem.internal.effect;

import io.idem.internal.rules.Observation;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.work.Body;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place in a guarded call or a step. Watchers see a frame only as an {@link EffectFrame}.
 *
 * @param isHarmless whether what happens here may happen again
 * @param flushing a transaction whose writes count here all the same, since they may be the call's entities, flushed late
 * @param outer the place from which the run was started, if that is in a guarded call too
 */
public record Frame(
        Run run,
        boolean isHarmless,
        @Nullable Transaction flushing,
        @Nullable Frame outer) implements EffectFrame {

    public static Frame of(Run run, @Nullable Frame outer) {
        return new Frame(run, false, null, outer);
    }

    /** Returns the whole frame behind a watcher's view. The interface is sealed, so the cast cannot fail. */
    public static Frame behind(EffectFrame view) {
        return (Frame) view;
    }

    @Override
    public @Nullable Object runInside(Body work) throws Throwable {
        return run.calls.runIn(this, work);
    }

    @Override
    public Frame harmless() {
        return ignoresWrites() ? this : new Frame(run, true, null, outer);
    }

    @Override
    public Frame safeToRepeat() {
        Transaction open = run.transactions.current();
        boolean shared = open != null && open.defersWrites() && run.sharesEnclosingTransaction();
        return isHarmless ? this : new Frame(run, true, shared ? open : null, outer);
    }

    @Override
    public boolean ignoresWrites() {
        return isHarmless && flushing == null;
    }

    @Override
    public @Nullable Effect write(Effect.Name name) {
        return effect(name, Effect.Kind.WRITE, null);
    }

    @Override
    public @Nullable Effect writeInTransaction(Effect.Name name) {
        return writeIn(run.transactions.current(), name);
    }

    public @Nullable Effect writeIn(@Nullable Transaction transaction, Effect.Name name) {
        return effect(name, Effect.Kind.WRITE, transaction);
    }

    @Override
    public void beforeCommit() {
        for (Frame frame = this; frame != null; frame = frame.outer) {
            frame.run.beforeCommitByHand();
        }
    }

    @Override
    public @Nullable Effect request(Effect.Name name, Collection<? extends Collection<String>> headers) {
        Runnable whenRefused = run.useOfStepKeyIn(headers);
        if (whenRefused == null) {
            return effect(name, Effect.Kind.REQUEST, null);
        }
        // With a step key, only a leased call is left in doubt by a request that gets no answer.
        Effect keyed = run.hasRecordInTransaction() ? null : effect(name, Effect.Kind.KEYED_REQUEST, null);
        return (keyed != null ? keyed : new Effect(name, Effect.Kind.KEYED_REQUEST, null, List.of()))
                .tellingOfRefusal(whenRefused);
    }

    @Override
    public void requestSent() {
        run.effects.requestSent();
    }

    @Override
    public void requestEnded(int status) {
        run.effects.requestEnded(status);
    }

    @Override
    public void requestCancelled(boolean inBlockingCall) {
        run.effects.requestCancelled(inBlockingCall);
    }

    /** The run has stopped waiting for a step or an inner call, which has a record of its own. */
    public void innerRunCancelled() {
        run.effects.innerRunCancelled();
    }

    @Override
    public void accountFor(Throwable failure) {
        run.effects.accountFor(failure);
    }

    @Override
    public void databaseFailed() {
        run.effects.note(Observation.DATABASE_FAILED);
    }

    @Override
    public void noteUnfollowed() {
        run.noteUnfollowed();
    }

    /** This frame's run, and then the runs around it. */
    public List<Run> runs() {
        List<Run> runs = new ArrayList<>(2);
        for (Frame frame = this; frame != null; frame = frame.outer) {
            runs.add(frame.run);
        }
        return runs;
    }

    /** An inner run has a record of its own, so the runs around it share only what it writes in their transaction. */
    private @Nullable Effect effect(Effect.Name name, Effect.Kind kind, @Nullable Transaction transaction) {
        List<Run> owners = new ArrayList<>(2);
        for (Frame frame = this; frame != null && frame.counts(transaction); frame = frame.outer) {
            Run owner = frame.run;
            boolean inEnclosing = transaction != null
                    && owner.enclosingTransaction != null
                    && transaction.root() == owner.enclosingTransaction.root();
            if (inEnclosing && !owner.sharesEnclosingTransaction()) {
                throw refuseWrite(owner, name);
            }
            owners.add(owner);
            if (!inEnclosing && owner.identity.keyed()) {
                break;
            }
        }
        return owners.isEmpty() ? null : new Effect(name, kind, transaction, owners);
    }

    private boolean counts(@Nullable Transaction transaction) {
        return run.hasBegunWork() && (!isHarmless || (transaction != null && transaction == flushing));
    }

    private static IllegalStateException refuseWrite(Run step, Effect.Name write) {
        // The step may have charged through an SDK by now, and this error must not let it charge again.
        step.effects.note(Observation.NO_ANSWER);
        return new IllegalStateException("The step '" + step.identity.label().operation() + "' makes a " + write.text()
                + " in its call's transaction, where a rollback would remove that write although the step stays finished. Write before"
                + " or after the step, or in a transaction of its own (REQUIRES_NEW).");
    }
}

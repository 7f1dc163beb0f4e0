package io.idem.internal.effect;

import io.idem.IdempotencyException.InFlight;
import io.idem.internal.transaction.Fence;
import io.idem.internal.transaction.PendingWrite;
import io.idem.internal.transaction.RunningCalls;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.work.Body;
import io.idem.spi.Bytes;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The guarded calls and steps that run on each thread, innermost first. */
public final class CallStack implements RunningCalls, EffectFrame.Source {

    @SuppressWarnings("ThreadLocalUsage") // Each application has its own.
    private final ThreadLocal<@Nullable Frame> top = new ThreadLocal<>();

    private volatile boolean threadBoundWatchers;

    @Override
    public void noteThreadBoundWatcher() {
        threadBoundWatchers = true;
    }

    public boolean hasThreadBoundWatchers() {
        return threadBoundWatchers;
    }

    @Override
    public @Nullable Frame top() {
        return top.get();
    }

    /** Runs the work in a frame, which may come from another thread. */
    public @Nullable Object runIn(@Nullable Frame frame, Body work) throws Throwable {
        Frame before = top.get();
        top.set(frame);
        try {
            return work.run();
        } finally {
            top.set(before);
        }
    }

    /** Runs work that may happen again, so that nothing it does is an effect of the call on this thread. */
    public @Nullable Object runHarmless(Body work) throws Throwable {
        Frame frame = top.get();
        return frame == null ? work.run() : runIn(frame.harmless(), work);
    }

    public <T> T harmlessly(Supplier<T> work) {
        Frame frame = top.get();
        return getIn(frame == null ? null : frame.harmless(), work);
    }

    public <T extends @Nullable Object> T outside(Supplier<T> work) {
        return getIn(null, work);
    }

    private <T extends @Nullable Object> T getIn(@Nullable Frame other, Supplier<T> work) {
        Frame frame = top.get();
        top.set(other);
        try {
            return work.get();
        } finally {
            top.set(frame);
        }
    }

    public void enter(Run run) {
        top.set(Frame.of(run, top.get()));
    }

    public void exit() {
        top.set(Objects.requireNonNull(top.get()).outer());
    }

    /** Does idem's own work for the innermost run as a part of the run around it, so that the work is not its own effect. */
    public void runAroundInnermost(Runnable work) {
        getIn(Objects.requireNonNull(top.get()).outer(), () -> {
            work.run();
            return true;
        });
    }

    /** A run that met its own record would wait for itself, or take that record over. */
    public void refuseIfRunning(Bytes id) {
        if (runs().stream().anyMatch(run -> run.identity.id().equals(id))) {
            throw new InFlight();
        }
    }

    /** The fence of the lock on this resource, if a run on this thread has taken that lock. */
    public @Nullable Fence lockOn(String resource) {
        return runs().stream()
                .map(run -> run.lockOn(resource))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    @Override
    public boolean hasAny() {
        return top.get() != null;
    }

    @Override
    public boolean isOnlyCallStillClaiming() {
        Frame frame = top.get();
        return frame != null
                && frame.outer() == null
                && frame.run().enclosingTransaction == null
                && frame.run().transaction() == null;
    }

    @Override
    public void checkFences(Transaction committing) {
        for (Frame frame = top.get(); frame != null; frame = frame.outer()) {
            frame.run().fences().forEach(fence -> fence.check(committing));
        }
    }

    @Override
    public void sawEndOf(Transaction ended, Transaction.Outcome outcome) {
        Frame frame = top.get();
        if (frame != null && !frame.isHarmless()) {
            frame.run().effects.sawEndOf(ended, outcome, frame.run().transaction());
        }
    }

    @Override
    public @Nullable PendingWrite assumeWrite(String name, Transaction transaction) {
        Frame frame = top.get();
        return frame == null ? null : frame.writeIn(transaction, new Effect.Name(name, ""));
    }

    private List<Run> runs() {
        Frame frame = top.get();
        return frame == null ? List.of() : frame.runs();
    }
}

package io.idem.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The guarded calls that run on each thread, innermost first. */
public final class CallStack {

    @SuppressWarnings("ThreadLocalUsage") // Each application has its own.
    private final ThreadLocal<@Nullable Frame> top = new ThreadLocal<>();

    private volatile boolean threadBoundWatchers;

    /** The application has a data source or a client that is watched by its thread, which a reactive chain does not keep. */
    public void noteThreadBoundWatcher() {
        threadBoundWatchers = true;
    }

    boolean hasThreadBoundWatchers() {
        return threadBoundWatchers;
    }

    /** Null outside a guarded call. */
    public @Nullable Frame top() {
        return top.get();
    }

    /** Runs the work in a frame, which may come from another thread. */
    public @Nullable Object runIn(@Nullable Frame frame, GuardedCall.Body work) throws Throwable {
        Frame before = top.get();
        top.set(frame);
        try {
            return work.run();
        } finally {
            top.set(before);
        }
    }

    /** Runs work that may happen again, so that nothing it does is an effect of the call on this thread. */
    public @Nullable Object runHarmless(GuardedCall.Body work) throws Throwable {
        Frame frame = top.get();
        return frame == null ? work.run() : runIn(frame.harmless(), work);
    }

    <T> T harmlessly(Supplier<T> work) {
        Frame frame = top.get();
        return getIn(frame == null ? null : frame.harmless(), work);
    }

    <T extends @Nullable Object> T outside(Supplier<T> work) {
        return getIn(null, work);
    }

    <T extends @Nullable Object> T getIn(@Nullable Frame other, Supplier<T> work) {
        Frame frame = top.get();
        top.set(other);
        try {
            return work.get();
        } finally {
            top.set(frame);
        }
    }

    void enter(CallContext call) {
        top.set(new Frame(call, false, null, top.get()));
    }

    void exit() {
        top.set(Objects.requireNonNull(top.get()).outer());
    }

    List<CallContext> calls() {
        List<CallContext> calls = new ArrayList<>(2);
        for (Frame frame = top.get(); frame != null; frame = frame.outer()) {
            calls.add(frame.call());
        }
        return calls;
    }
}

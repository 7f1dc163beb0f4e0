package io.idem.internal.blocking;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The guarded calls that run on each thread, innermost first. */
public final class CallStack {

    @SuppressWarnings("ThreadLocalUsage") // Each application has its own.
    private final ThreadLocal<@Nullable Frame> top = new ThreadLocal<>();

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
        top.set(frame == null ? null : frame.harmless());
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

package io.idem.test;

import io.idem.internal.effect.CallStack;
import io.idem.internal.effect.Frame;
import io.idem.internal.key.Origin;
import io.idem.internal.step.Step;
import io.idem.internal.step.StepHook.Moment;
import io.idem.internal.step.StepHost;
import io.idem.spi.Bytes;
import io.idem.spi.IdempotencyStore;
import java.net.SocketTimeoutException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.dao.TransientDataAccessResourceException;

/** One key's call for {@link StepFailures}. It notes the points that the call comes by, and fails it at one of them, once. */
final class Trial {

    /** A guarded call, and the store that has its record. */
    record Call(IdempotencyStore store, Bytes id) {}

    final String key;

    /** What the user's code has thrown when it was last called. */
    @Nullable
    Throwable failure;

    private final CallStack stack;
    private final @Nullable String failAt;
    private final Set<String> points = new LinkedHashSet<>();
    private final Set<Call> calls = new LinkedHashSet<>();

    /** @param failAt null for a call that is only watched */
    Trial(ApplicationContext context, String key, @Nullable String failAt) {
        this.stack = context.getBean(CallStack.class);
        this.key = key;
        this.failAt = failAt;
    }

    synchronized List<String> points() {
        return List.copyOf(points);
    }

    /** The guarded calls that have run a step, and the calls around them. */
    synchronized List<Call> calls() {
        return List.copyOf(calls);
    }

    synchronized void reached(Step step, Moment moment) {
        Origin origin = Origin.current();
        if (origin != null && origin.resent() != null) {
            // The finisher may be at work on an earlier call.
            return;
        }
        noteCallOf(step.startedIn());
        Frame frame = stack.top();
        if (frame != null) {
            frame.runs().forEach(run -> noteCallOf((StepHost) run));
        }
        String point = nameOf(step, moment);
        if (points.add(point) && point.equals(failAt)) {
            // The finisher goes on after a failure of the database, and a time-out leaves the step in doubt.
            String message = "StepFailures has failed the call " + point;
            throw moment == Moment.WORK_DONE
                    ? new TransientDataAccessResourceException(message, new SocketTimeoutException("Read timed out"))
                    : new TransientDataAccessResourceException(message);
        }
    }

    private void noteCallOf(StepHost host) {
        calls.add(new Call(host.journal().store(), host.callIdentity().id()));
    }

    private String nameOf(Step step, Moment moment) {
        // An undo's name ends with its key, which differs from call to call.
        String name = step.isUndo() ? step.name().substring(0, step.name().lastIndexOf(" (")) : step.name();
        String which = "step '" + name.replace(key, "<key>") + "'";
        // Two guarded calls may each have a step of this name.
        if (isOfLaterCall(step)) {
            which += " of '" + step.startedIn().callIdentity().label().operation() + "'";
        }
        return switch (moment) {
            case BEFORE -> "before " + which;
            case WORK_DONE -> "in " + which + ", with its answer lost";
            case AFTER -> "after " + which;
        };
    }

    private boolean isOfLaterCall(Step step) {
        return !calls.iterator()
                .next()
                .id()
                .equals(step.startedIn().callIdentity().id());
    }
}

package io.idem.internal.step;

import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Lets {@code idem-test} fail a method around its steps. Outside such a test it has no listener, and does nothing. */
public final class StepHook {

    public enum Moment {
        BEFORE,
        /** The work has returned, and its result is not yet taken down. A failure here counts as the work's own. */
        WORK_DONE,
        /** The step is settled, and the method is about to get its result. */
        AFTER
    }

    private volatile @Nullable BiConsumer<Step, Moment> listener;

    /** The method gets whatever the listener throws. Null removes the listener. */
    public void listen(@Nullable BiConsumer<Step, Moment> next) {
        listener = next;
    }

    void reached(Step step, Moment moment) {
        BiConsumer<Step, Moment> current = listener;
        if (current != null) {
            current.accept(step, moment);
        }
    }
}

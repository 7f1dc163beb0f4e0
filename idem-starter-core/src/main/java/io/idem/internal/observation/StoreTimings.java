package io.idem.internal.observation;

import io.idem.internal.store.StoreViews;
import io.idem.spi.IdempotencyStore;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;

/** Times the steps of a store from outside, so that no store has to know of metrics. */
public final class StoreTimings {

    private static final Set<String> STEPS = Set.of(
            "claim",
            "takeOver",
            "renew",
            "complete",
            "keepCopy",
            "release",
            "find",
            "holdForCommit",
            "putToken",
            "completeAheadOfResult");

    interface Listener {
        void took(String store, String step, boolean answered, long nanos);
    }

    private final List<Listener> listeners = new CopyOnWriteArrayList<>();

    void listen(Listener listener) {
        listeners.add(listener);
    }

    /** Returns a store that can do all that the given one can. */
    public <T extends IdempotencyStore> T timed(Class<T> type, T store, String name) {
        return StoreViews.of(type, store, (view, method, arguments) -> call(view, name, method, arguments));
    }

    private @Nullable Object call(Object store, String name, Method method, Object[] arguments) throws Throwable {
        boolean step = STEPS.contains(method.getName());
        long start = step ? System.nanoTime() : 0;
        boolean answered = false;
        try {
            Object result = AopUtils.invokeJoinpointUsingReflection(store, method, arguments);
            answered = true;
            return result;
        } finally {
            if (step) {
                for (Listener listener : listeners) {
                    listener.took(name, method.getName(), answered, System.nanoTime() - start);
                }
            }
        }
    }
}

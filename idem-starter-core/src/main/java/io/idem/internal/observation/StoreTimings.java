package io.idem.internal.observation;

import io.idem.internal.store.StoreViews;
import io.idem.spi.IdempotencyStore;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;

/** Times the steps of a store from outside, so that no store has to know of metrics. */
public final class StoreTimings {

    /** The steps' names, by the methods that take them. */
    private static final Map<String, String> STEPS =
            new HashMap<>(Map.of("reserve", "claim", "insertReserved", "complete", "sendCopy", "keepCopy"));

    static {
        Stream.of(
                        "claim",
                        "takeOver",
                        "renew",
                        "complete",
                        "release",
                        "find",
                        "holdForCommit",
                        "putToken",
                        "keepCopy",
                        "completeAheadOfResult")
                .forEach(step -> STEPS.put(step, step));
    }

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
        String step = STEPS.get(method.getName());
        long start = step != null ? System.nanoTime() : 0;
        boolean answered = false;
        try {
            Object result = AopUtils.invokeJoinpointUsingReflection(store, method, arguments);
            answered = true;
            return result;
        } finally {
            if (step != null) {
                for (Listener listener : listeners) {
                    listener.took(name, step, answered, System.nanoTime() - start);
                }
            }
        }
    }
}

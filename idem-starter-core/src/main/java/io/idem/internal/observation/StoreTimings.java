package io.idem.internal.observation;

import io.idem.internal.store.RecordCache;
import io.idem.internal.store.TableStore;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.SearchableStore;
import io.idem.spi.TokenStore;
import io.idem.spi.TransactionalStore;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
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

    private static final List<Class<?>> KINDS = List.of(
            IdempotencyStore.class,
            SearchableStore.class,
            TokenStore.class,
            TransactionalStore.class,
            TransactionalStore.InTransaction.class,
            TableStore.class,
            RecordCache.class);

    interface Listener {
        void took(String store, String step, boolean answered, long nanos);
    }

    /** By a store's class, the interfaces of the proxy that stands in for it. */
    public static final ClassValue<Class<?>[]> INTERFACES = new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> type) {
            return KINDS.stream().filter(kind -> kind.isAssignableFrom(type)).toArray(Class<?>[]::new);
        }
    };

    private final List<Listener> listeners = new CopyOnWriteArrayList<>();

    void listen(Listener listener) {
        listeners.add(listener);
    }

    /** Returns a store that can do all that the given one can. */
    public <T extends IdempotencyStore> T timed(Class<T> type, T store, String name) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), INTERFACES.get(store.getClass()), (proxy, method, arguments) -> {
                    Object result = call(store, name, method, arguments);
                    // The table hands out views of itself: pinned to a database, or inside a transaction.
                    if (result instanceof IdempotencyStore view) {
                        return view == store ? proxy : timed(IdempotencyStore.class, view, name);
                    }
                    return result;
                }));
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

package io.idem.internal.store;

import io.idem.spi.IdempotencyStore;
import io.idem.spi.SearchableStore;
import io.idem.spi.TokenStore;
import io.idem.spi.TransactionalStore;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stands in for a store, and for the views of itself that it hands out, to do something around each of its methods. */
public final class StoreViews {

    private static final List<Class<?>> KINDS = List.of(
            IdempotencyStore.class,
            SearchableStore.class,
            TokenStore.class,
            TransactionalStore.class,
            TransactionalStore.InTransaction.class,
            TableStore.class,
            RecordCache.class);

    /** By a store's class, the interfaces of its stand-in. */
    public static final ClassValue<Class<?>[]> INTERFACES = new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> type) {
            return KINDS.stream().filter(kind -> kind.isAssignableFrom(type)).toArray(Class<?>[]::new);
        }
    };

    /** Calls the method on the store. */
    public interface Around {
        @Nullable
        Object call(Object store, Method method, Object[] arguments) throws Throwable;
    }

    private StoreViews() {}

    public static <T extends IdempotencyStore> T of(Class<T> type, T store, Around around) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), INTERFACES.get(store.getClass()), (proxy, method, arguments) -> {
                    Object result = around.call(store, method, arguments);
                    if (result instanceof IdempotencyStore view
                            && IdempotencyStore.class.isAssignableFrom(method.getReturnType())) {
                        return view == store ? proxy : of(IdempotencyStore.class, view, around);
                    }
                    if (result instanceof List<?> tables && method.getName().equals("inEachDatabase")) {
                        return tables.stream()
                                .map(table -> of(TableStore.class, (TableStore) table, around))
                                .toList();
                    }
                    return result;
                }));
    }
}

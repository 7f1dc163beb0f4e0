package io.idem.internal.transaction;

import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What a transaction manager's transactions are on, such as a {@code DataSource}. */
public final class TransactionResources {

    private TransactionResources() {}

    /** Whether Spring binds the manager's transactions under this resource. */
    public static boolean isOn(TransactionManager manager, Object resource) {
        Object own = of(manager).get();
        return own != null && unwrapped(own).equals(unwrapped(resource));
    }

    /** The manager is asked anew each time, since it may learn its resource only when it is initialized. */
    static Supplier<@Nullable Object> of(TransactionManager manager) {
        // The JDBC, JPA and Hibernate managers all have this getter, but no type in common that declares it.
        Method getter = ClassUtils.getMethodIfAvailable(
                manager.getClass(),
                manager instanceof ReactiveTransactionManager ? "getConnectionFactory" : "getDataSource");
        return () -> {
            Object found = getter == null ? null : ReflectionUtils.invokeMethod(getter, manager);
            return found == null && manager instanceof ResourceTransactionManager other
                    ? other.getResourceFactory()
                    : found;
        };
    }

    private static Object unwrapped(Object resource) {
        return TransactionSynchronizationUtils.unwrapResourceIfNecessary(resource);
    }
}

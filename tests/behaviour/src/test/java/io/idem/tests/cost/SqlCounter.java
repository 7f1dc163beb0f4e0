package io.idem.tests.cost;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Counts what an application asks of its JDBC driver. */
class SqlCounter implements BeanPostProcessor {

    record Count(int statements, int transactionEnds, int connections) {}

    private final AtomicInteger statements = new AtomicInteger();
    private final AtomicInteger transactionEnds = new AtomicInteger();
    private final AtomicInteger connections = new AtomicInteger();

    /** What has been counted since the last time. */
    Count take() {
        return new Count(statements.getAndSet(0), transactionEnds.getAndSet(0), connections.getAndSet(0));
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return bean instanceof DataSource ? counting(DataSource.class, bean) : bean;
    }

    private Object counting(Class<?> type, Object target) {
        return Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (method.getName().equals("equals")) {
                        return proxy == arguments[0];
                    }
                    count(target, method.getName());
                    try {
                        Object result = method.invoke(target, arguments);
                        Class<?> returned = method.getReturnType();
                        return returned == Connection.class || Statement.class.isAssignableFrom(returned)
                                ? counting(returned, result)
                                : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }

    private void count(Object target, String method) {
        if (method.startsWith("execute") || method.endsWith("Savepoint")) {
            statements.incrementAndGet();
        } else if (method.equals("commit") || method.equals("rollback")) {
            transactionEnds.incrementAndGet();
        } else if (target instanceof DataSource && method.equals("getConnection")) {
            connections.incrementAndGet();
        }
    }
}

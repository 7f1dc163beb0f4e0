package io.idem.internal.aop;

import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.core.Ordered;

/** Applies an interceptor to the guarded methods. */
public final class GuardAdvisor extends StaticMethodMatcherPointcutAdvisor {

    private static final long serialVersionUID = 1;

    private final transient Guards guards;

    GuardAdvisor(Guards guards, MethodInterceptor interceptor) {
        super(interceptor);
        this.guards = guards;
        // Inside method security, and outside the transaction.
        setOrder(Ordered.LOWEST_PRECEDENCE - 1);
        setClassFilter(type -> !guards.of(type).isEmpty());
    }

    /** The advisor that gets a bean its proxy, and marks the place that {@link GuardInstaller} then takes. */
    public static GuardAdvisor placeholder(Guards guards) {
        return new GuardAdvisor(guards, invocation -> {
            throw Guards.cannotGuard(invocation.getMethod(), GuardInstaller.CREATED_TOO_EARLY, null);
        });
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return guards.find(method, targetClass) != null;
    }
}

package io.idem.internal.aop;

import io.idem.internal.engine.Engine;
import io.idem.internal.engine.GuardedCall;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;

/** Stands outside one bean's transaction advice; {@link #passGate} stands inside it. */
final class GuardInterceptor implements MethodInterceptor {

    private static final String GATE = GuardInterceptor.class.getName();

    private record Guarded(Guard guard, Placement placement) {}

    private final Guards guards;
    private final Supplier<GuardedCalls> calls;
    private final Supplier<ReactiveCalls> reactiveCalls;
    private final Advised proxy;
    private final Class<?> beanClass;
    private final String beanName;

    /** Filled at the first call, when every post-processor has added its advice. */
    private final Map<Method, Guarded> methods = new ConcurrentHashMap<>();

    GuardInterceptor(
            Guards guards,
            Supplier<GuardedCalls> calls,
            Supplier<ReactiveCalls> reactiveCalls,
            Advised proxy,
            Class<?> beanClass,
            String beanName) {
        this.beanName = beanName;
        this.reactiveCalls = reactiveCalls;
        this.guards = guards;
        this.calls = calls;
        this.proxy = proxy;
        this.beanClass = beanClass;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Guarded method = methods.computeIfAbsent(invocation.getMethod(), this::look);
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        if (method.guard().signature.isReactive()) {
            return reactiveCalls.get().run(method.guard(), method.placement(), call, this);
        }
        Engine.Answer answer = calls.get().run(method.guard(), method.placement(), call, this);
        if (answer.replayed()) {
            BreakerBypass.noteReplay(call);
        }
        return answer.value();
    }

    static GuardedCall.Advice advice(ProxyMethodInvocation invocation) {
        return gate -> {
            invocation.setUserAttribute(GATE, gate);
            return invocation.invocableClone().proceed();
        };
    }

    @Nullable
    Object passGate(MethodInvocation invocation) throws Throwable {
        Guarded method = methods.computeIfAbsent(invocation.getMethod(), this::look);
        if (method.guard().signature.isReactive()) {
            return ReactiveCalls.passGate(method.guard(), method.placement(), (ProxyMethodInvocation) invocation);
        }
        return ((ProxyMethodInvocation) invocation).getUserAttribute(GATE) instanceof GuardedCall.Gate gate
                ? gate.pass(invocation::proceed)
                : invocation.proceed();
    }

    Advised proxy() {
        return proxy;
    }

    Class<?> beanClass() {
        return beanClass;
    }

    Placement placementOf(Guard guard) {
        return methods.computeIfAbsent(guard.signature.method(), this::look).placement();
    }

    /** Tells this bean's method from the others of its operation. */
    String nameOf(Guard guard) {
        return beanName + "." + guard.signature.method().getName();
    }

    private Guarded look(Method method) {
        Guard guard = guards.ofAdvised(method, beanClass);
        return new Guarded(
                guard, Placement.of(guard.signature, List.of(proxy.getAdvisors()), proxy.indexOf(this), beanClass));
    }
}

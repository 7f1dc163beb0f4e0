package io.idem.internal.aop;

import io.idem.internal.reflection.PrivateMember;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlin.coroutines.EmptyCoroutineContext;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.DefaultAdvisorChainFactory;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.KotlinDetector;

/**
 * An invocation of a guarded method that starts just inside idem's interceptor. The transaction advice runs. Method security
 * and other outer advice do not, since the call has passed them once, and the finisher has no credentials.
 */
final class InnerInvocation extends ReflectiveMethodInvocation {

    private InnerInvocation(
            Object proxy,
            @Nullable Object target,
            Method method,
            @Nullable Object[] arguments,
            Class<?> type,
            List<Object> advice) {
        super(proxy, target, method, arguments, type, advice);
    }

    static InnerInvocation of(
            Advised proxy,
            GuardInterceptor guard,
            @Nullable Object target,
            Method method,
            @Nullable Object[] arguments) {
        List<Object> all = DefaultAdvisorChainFactory.INSTANCE.getInterceptorsAndDynamicInterceptionAdvice(
                proxy, method, guard.beanClass());
        // Aspects further in look for the invocation on their thread.
        List<Object> inner = new ArrayList<>(List.of(ExposeInvocationInterceptor.INSTANCE));
        if (proxy.isExposeProxy()) {
            inner.add(exposing(proxy));
        }
        inner.addAll(all.subList(all.indexOf(guard) + 1, all.size()));
        @Nullable Object[] passed = Arrays.copyOf(arguments, method.getParameterCount());
        if (KotlinDetector.isSuspendingFunction(method)) {
            passed[passed.length - 1] = NoCaller.continuation();
        }
        return new InnerInvocation(proxy, target, method, passed, guard.beanClass(), inner);
    }

    /** The method may call its own bean through {@code AopContext.currentProxy()}. */
    private static MethodInterceptor exposing(Advised proxy) {
        return invocation -> {
            Object before = PrivateMember.EXPOSED_PROXY.invoke(invocation, proxy);
            try {
                return invocation.proceed();
            } finally {
                PrivateMember.EXPOSED_PROXY.invoke(invocation, before);
            }
        };
    }

    /** Spring turns a suspend function into a {@code Mono}, and takes nothing but the context from its continuation. */
    private static final class NoCaller implements Continuation<Object> {

        /** Declared as {@code Object}, so that Kotlin stays optional. */
        static Object continuation() {
            return new NoCaller();
        }

        @Override
        public CoroutineContext getContext() {
            return EmptyCoroutineContext.INSTANCE;
        }

        @Override
        public void resumeWith(Object result) {}
    }
}

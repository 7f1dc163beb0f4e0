package io.idem.internal.aop;

import io.idem.IdempotencyException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.aop.framework.Advised;

/**
 * Carries a refusal, and whatever inner advice throws about a replay, around a circuit breaker, a retry or a fallback.
 * Those would take it for a failure of the method, which has not run. They see it return instead. All other advice
 * sees the exception, since it might act on a return as if the work had been done.
 */
final class BreakerBypass {

    private static final String REPLAYED = BreakerBypass.class.getName() + ".replayed";
    private static final String CARRIED = BreakerBypass.class.getName() + ".carried";

    private static final List<String> LIBRARIES = List.of(
            "io.github.resilience4j.",
            "org.springframework.retry.",
            "org.springframework.resilience.",
            "com.alibaba.csp.sentinel.");

    private BreakerBypass() {}

    /** Puts a bypass around each such advisor among the first so many. */
    static void install(Advised proxy, int advisors, Guards guards, Class<?> beanClass) {
        for (int i = advisors - 1; i >= 0; i--) {
            if (isBreaker(proxy.getAdvisors()[i].getAdvice())) {
                proxy.addAdvisor(i + 1, new GuardAdvisor(guards, call -> pickUp(call, guards, beanClass)));
                proxy.addAdvisor(i, new GuardAdvisor(guards, BreakerBypass::deliver));
            }
        }
    }

    static void noteReplay(ProxyMethodInvocation invocation) {
        invocation.setUserAttribute(REPLAYED, true);
    }

    private static boolean isBreaker(Advice advice) {
        // By name first: AspectJ need not be there.
        Class<?> type = advice.getClass().getName().startsWith("org.springframework.aop.aspectj.")
                        && advice instanceof AbstractAspectJAdvice aspect
                ? aspect.getAspectJAdviceMethod().getDeclaringClass()
                : advice.getClass();
        return LIBRARIES.stream().anyMatch(type.getName()::startsWith);
    }

    private static @Nullable Object pickUp(MethodInvocation invocation, Guards guards, Class<?> beanClass)
            throws Throwable {
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        // An earlier try's refusal does not speak for this one.
        call.setUserAttribute(CARRIED, null);
        try {
            return call.proceed();
        } catch (Throwable thrown) {
            if (!(thrown instanceof IdempotencyException) && call.getUserAttribute(REPLAYED) == null) {
                throw thrown;
            }
            call.setUserAttribute(CARRIED, thrown);
            return Objects.requireNonNull(guards.find(call.getMethod(), beanClass))
                    .signature
                    .standIn();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It goes to the method's caller.
    private static @Nullable Object deliver(MethodInvocation invocation) throws Throwable {
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        // An invocation shares its attributes with its clones, such as those that the breaker makes.
        Object value = call.invocableClone().proceed();
        if (call.getUserAttribute(CARRIED) instanceof Throwable carried) {
            throw carried;
        }
        if (!(value instanceof CompletableFuture<?> future)) {
            return value;
        }
        // A bulkhead makes the call on a thread of its own, maybe later.
        return future.thenApply(result -> {
            if (call.getUserAttribute(CARRIED) instanceof Throwable late) {
                throw new CompletionException(late);
            }
            return result;
        });
    }
}

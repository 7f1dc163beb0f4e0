package io.idem.internal.aop;

import io.idem.internal.engine.Finishing;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.key.Identity;
import io.idem.internal.key.Origin;
import io.idem.internal.work.Options;
import io.idem.internal.work.Results;
import io.idem.internal.work.ValueResults;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.TargetSource;
import org.springframework.aop.framework.Advised;
import org.springframework.context.ApplicationContext;

/** One bean's method with {@code finishAfter}, as the finisher calls it. */
record FinishableMethod(
        Guard guard, FinishAfter finishAfter, GuardInterceptor interceptor, ApplicationContext context) {

    /** One retry. The origin says for whom it runs, and the context is for a reactive method's subscriber. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Retry(
            Finishing.Now call, Identity identity, @Nullable Object[] arguments, Origin origin, Map<?, ?> context) {}

    Set<String> operations() {
        return guard.name.isEmpty() ? finishAfter.routes.keySet() : Set.of(guard.name);
    }

    String name() {
        return interceptor.nameOf(guard);
    }

    /** Returns when the call has ended. */
    void run(String operation, Retry retry) throws Throwable {
        Advised proxy = interceptor.proxy();
        TargetSource targets = proxy.getTargetSource();
        Object target = targets.getTarget();
        try {
            run(
                    operation,
                    retry,
                    InnerInvocation.of(proxy, interceptor, target, guard.signature.method(), retry.arguments()));
        } finally {
            if (target != null && !targets.isStatic()) {
                targets.releaseTarget(target);
            }
        }
    }

    private void run(String operation, Retry retry, InnerInvocation invocation) throws Throwable {
        GuardedCalls calls = context.getBean(GuardedCalls.class);
        FinishAfter.HandlerRoute route = finishAfter.routes.get(operation);
        boolean reactive = guard.signature.isReactive();
        Options options = GuardedCalls.options(
                operation,
                guard,
                invocation.getArguments(),
                retry.call().plan().retention(),
                route == null ? null : route.unless(),
                reactive ? ReactiveCalls.recoveryOf(guard, invocation) : GuardedCalls.recoveryOf(guard, invocation));
        Results results = route != null
                ? route.resultsWithoutRequest(operation, calls.values(), context)
                : new ValueResults(calls.values(), operation, guard.signature.returnType(), guard.signature.isAsync());
        GuardedCall call = new GuardedCall(
                retry.identity(),
                options,
                reactive ? ReactiveCalls.advice(guard, invocation) : GuardInterceptor.advice(invocation),
                interceptor.placementOf(guard).ownTransaction(),
                results,
                retry.call());
        if (reactive) {
            context.getBean(ReactiveCalls.class).finish(operation, guard, call, retry.origin(), retry.context());
        } else if (calls.engine().attemptsAt(operation, call).untilAnswered().value() instanceof Future<?> work) {
            // The finisher bounds the calls that run at once, so it waits for this one's work too.
            work.get();
        }
    }
}

package io.idem.internal.reactive;

import io.idem.IdempotencySetupException;
import io.idem.KeyScope;
import io.idem.internal.aop.Guard;
import io.idem.internal.aop.Guards;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.watch.Chains;
import java.lang.reflect.Method;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Stops the start where reactive code would be guarded less well than blocking code. */
public record ReactiveSetup(
        Guards guards, ListableBeanFactory beans, Origins origins, boolean hasRules, boolean tenantsByRequest) {

    public void run() {
        List<Guard> annotated = guards.all().filter(guard -> !guard.byRule).toList();
        if (guards.all().anyMatch(guard -> guard.signature.isReactive()) || (hasRules && guards.isUnderWebFlux())) {
            beans.getBeansOfType(ReactiveTransactionManager.class).values().forEach(ReactiveSetup::requireFollowed);
            if (beans.getBeanNamesForType(HttpCall.Source.class).length > 0) {
                origins.followServletRequests();
            }
        }
        if (guards.isUnderWebFlux()) {
            annotated.stream().filter(guard -> !guard.signature.isReactive()).forEach(this::checkBlocking);
        }
    }

    private static void requireFollowed(ReactiveTransactionManager manager) {
        Method getter = ClassUtils.getMethodIfAvailable(manager.getClass(), "getConnectionFactory");
        if (getter == null || !(ReflectionUtils.invokeMethod(getter, manager) instanceof Chains.WatchedFactory)) {
            throw new IdempotencySetupException(
                    "idem cannot see what the transactions of "
                            + manager.getClass().getName() + " commit, so it could run a reactive call"
                            + " again whose rows stand.",
                    "It follows R2dbcTransactionManager, on a bean that is declared as a ConnectionFactory or is a ConnectionPool.");
        }
    }

    /** WebFlux keeps a request in its subscriber's context, which only a reactive method has. */
    private void checkBlocking(Guard guard) {
        Method method = guard.signature.method();
        if (guard.handler) {
            throw Guards.cannotGuard(
                    method,
                    "under WebFlux it would block an event loop; return a Mono or a Flux, or make it a suspend function",
                    null);
        }
        boolean showsAnswer = !guard.signature.returnsNothing() && guard.annotation.scope() != KeyScope.GLOBAL;
        if (!guard.listener && (showsAnswer || tenantsByRequest)) {
            throw Guards.cannotGuard(
                    method,
                    "under WebFlux a blocking method cannot tell its caller or its tenant; return a Mono"
                            + (tenantsByRequest ? "" : ", or set scope = GLOBAL if anybody may see its answer"),
                    null);
        }
    }
}

package io.idem.internal.aop;

import io.idem.IdempotencySetupException;
import io.idem.KeyScope;
import io.idem.internal.key.BlockingUnderWebFlux;
import io.idem.internal.reactive.Workers;
import io.idem.internal.watch.Chains;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Stops the start where reactive code would be guarded less well than blocking code. */
public record ReactiveSetup(
        Guards guards,
        ListableBeanFactory beans,
        Origins origins,
        Workers workers,
        BlockingUnderWebFlux blind,
        boolean hasRules) {

    public void run() {
        List<Guard> used =
                guards.all().filter(guard -> !guard.byRule || guard.isRuled()).toList();
        List<Guard> reactive =
                used.stream().filter(guard -> guard.signature.isReactive()).toList();
        if (guards.isUnderWebFlux()) {
            used.stream().filter(guard -> !guard.signature.isReactive()).forEach(this::checkBlocking);
        }
        if (reactive.isEmpty() && !(hasRules && guards.isUnderWebFlux())) {
            workers.expectNoReactiveCalls();
            return;
        }
        workers.trail.followSchedulers();
        Collection<ReactiveTransactionManager> managers =
                beans.getBeansOfType(ReactiveTransactionManager.class).values();
        managers.forEach(ReactiveSetup::requireFollowed);
        for (Guard guard : reactive) {
            if (managers.isEmpty()
                    && guard.signature.has(Transactional.class.getName())
                    && beans.getBeanNamesForType(TransactionManager.class).length > 0) {
                throw Guards.cannotGuard(guard.signature.method(), ReactiveCalls.BLOCKING_TRANSACTION, null);
            }
        }
        if (beans.getBeanNamesForType(HttpCall.Source.class).length > 0) {
            origins.followServletRequests();
        }
    }

    private static void requireFollowed(ReactiveTransactionManager manager) {
        Method getter = ClassUtils.getMethodIfAvailable(manager.getClass(), "getConnectionFactory");
        if (getter == null || !(ReflectionUtils.invokeMethod(getter, manager) instanceof Chains.WatchedFactory)) {
            throw new IdempotencySetupException(
                    "idem cannot see what the transactions of "
                            + manager.getClass().getName()
                            + " commit. A reactive call could then run again although its rows have been committed.",
                    "Use R2dbcTransactionManager, with a bean that is declared as a ConnectionFactory or is a ConnectionPool.");
        }
    }

    private void checkBlocking(Guard guard) {
        Method method = guard.signature.method();
        if (guard.handler) {
            throw Guards.cannotGuard(
                    method,
                    "under WebFlux the method would block an event loop. Let the method return a Mono or a Flux, or make it a suspend function",
                    null);
        }
        boolean showsAnswer = !guard.signature.returnsNothing() && guard.annotation.scope() != KeyScope.GLOBAL;
        String objection = guard.listener ? null : blind.objection(showsAnswer, false);
        if (objection != null) {
            throw Guards.cannotGuard(method, objection, null);
        }
    }
}

package io.idem.internal.catalog;

import io.idem.internal.aop.Guard;
import io.idem.internal.aop.Placement;
import io.idem.internal.store.TableStore;
import io.idem.internal.transaction.TransactionResources;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.TransactionalStore;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.CollectionUtils;
import org.springframework.util.StringUtils;

/** Finds out at the start which {@link Promise} a guarded method has. It reads the advisors, so that a lazy bean is not made. */
final class Promises {

    private final ListableBeanFactory beans;
    private final IdempotencyStore store;
    private final List<Advisor> advisors;

    Promises(ListableBeanFactory beans, IdempotencyStore store) {
        this.beans = beans;
        this.store = store;
        this.advisors = beans.getBeanProvider(Advisor.class).orderedStream().toList();
    }

    /** @param guard null for a route that is guarded as a whole */
    Promise of(@Nullable Guard guard) {
        if (!(store instanceof TransactionalStore table)) {
            return Promise.STORE_STANDS_APART;
        }
        if (guard == null) {
            return Promise.NO_TRANSACTION;
        }
        if (guard.annotation.inDoubtFor().length > 0) {
            return Promise.HAS_IN_DOUBT_FOR;
        }
        TransactionManager manager = managerOf(guard.signature.method(), guard.signature.beanClass());
        if (manager == null) {
            return guard.handler ? Promise.NO_TRANSACTION : Promise.AS_ITS_CALLER;
        }
        if (!TransactionResources.isOn(manager, table.transactionResource())) {
            return Promise.OTHER_DATABASE;
        }
        return table instanceof TableStore own && own.hasOneWriter() ? Promise.ONE_WRITER : Promise.TRANSACTIONAL;
    }

    Promise ofLambda() {
        return store instanceof TransactionalStore ? Promise.AS_ITS_CALLER : Promise.STORE_STANDS_APART;
    }

    /** Null unless the method's advice runs it in a write transaction. */
    private @Nullable TransactionManager managerOf(Method method, Class<?> beanClass) {
        for (Advisor advisor : advisors) {
            if (advisor.getAdvice() instanceof TransactionInterceptor advice
                    && advice.getTransactionAttributeSource() != null
                    && AopUtils.canApply(advisor, beanClass)
                    && Placement.applies(advisor, method, beanClass)) {
                TransactionAttribute attribute =
                        advice.getTransactionAttributeSource().getTransactionAttribute(method, beanClass);
                if (attribute != null && writes(attribute)) {
                    return managerFor(advice, attribute, beanClass);
                }
            }
        }
        return null;
    }

    private static boolean writes(TransactionAttribute attribute) {
        int propagation = attribute.getPropagationBehavior();
        return !attribute.isReadOnly()
                && propagation != TransactionDefinition.PROPAGATION_SUPPORTS
                && propagation != TransactionDefinition.PROPAGATION_NOT_SUPPORTED
                && propagation != TransactionDefinition.PROPAGATION_NEVER;
    }

    /** Chooses as Spring's advice does. Null if there is no such manager, so that the method's first call will fail. */
    private @Nullable TransactionManager managerFor(
            TransactionInterceptor advice, TransactionAttribute attribute, Class<?> beanClass) {
        TransactionManager named = qualified(attribute.getQualifier());
        if (named == null) {
            named = qualified(BeanFactoryAnnotationUtils.getQualifierValue(beanClass));
        }
        if (named == null) {
            named = advice.getTransactionManager();
        }
        return named != null
                ? named
                : beans.getBeanProvider(TransactionManager.class).getIfUnique();
    }

    private @Nullable TransactionManager qualified(@Nullable String qualifier) {
        return StringUtils.hasText(qualifier)
                ? CollectionUtils.firstElement(List.copyOf(
                        BeanFactoryAnnotationUtils.qualifiedBeansOfType(beans, TransactionManager.class, qualifier)
                                .values()))
                : null;
    }
}

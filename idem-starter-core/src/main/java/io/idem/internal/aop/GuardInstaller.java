package io.idem.internal.aop;

import io.idem.internal.codec.StoredValues;
import io.idem.internal.config.BeanClasses;
import io.idem.internal.token.Tokens;
import io.idem.internal.watch.SafeToRepeatAdvisor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.function.SingletonSupplier;

/**
 * Puts idem's two interceptors into a bean's proxy, one on each side of the transaction advice with nothing between.
 * Advisors that are ordered cannot be placed that exactly.
 */
public final class GuardInstaller
        implements BeanFactoryPostProcessor,
                SmartInstantiationAwareBeanPostProcessor,
                SmartInitializingSingleton,
                Ordered {

    static final String CREATED_TOO_EARLY =
            "the bean was created before Spring could give it a proxy. That happens when a BeanPostProcessor depends on the bean. Inject the bean there with @Lazy";

    private final Guards guards;
    private final GuardAdvisor placeholder;
    private final ConfigurableListableBeanFactory beans;
    private final Supplier<GuardedCalls> calls;
    private final Supplier<ReactiveCalls> reactiveCalls;

    /** The interceptors of the beans that have a method with {@code finishAfter}, by bean. */
    private final Map<String, GuardInterceptor> finishable = new ConcurrentHashMap<>();

    /** Singletons that were there before any bean was built, such as a test's mocks. */
    private Set<String> handedIn = Set.of();

    /** The singletons that were made before this post-processor saw its first bean. */
    private volatile @Nullable Set<String> createdEarlier;

    public GuardInstaller(Guards guards, GuardAdvisor placeholder, ConfigurableListableBeanFactory beans) {
        this.guards = guards;
        this.placeholder = placeholder;
        this.beans = beans;
        // Late, so that the data source is not created before the other post-processors.
        this.calls = SingletonSupplier.of(() -> beans.getBean(GuardedCalls.class));
        this.reactiveCalls = SingletonSupplier.of(() -> beans.getBean(ReactiveCalls.class));
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory factory) {
        handedIn = Set.of(factory.getSingletonNames());
    }

    /** A bean in a circular reference gets its proxy here, and not after its initialization. */
    @Override
    public Object getEarlyBeanReference(Object bean, String beanName) {
        return postProcessAfterInitialization(bean, beanName);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (createdEarlier == null) {
            createdEarlier = Set.of(beans.getSingletonNames());
        }
        // With two auto-proxy creators, the bean has a proxy around a proxy.
        for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(layer)) {
            if (proxy.indexOf(placeholder) >= 0) {
                install(proxy, AopProxyUtils.ultimateTargetClass(layer), beanName);
            }
        }
        return bean;
    }

    private void install(Advised proxy, Class<?> beanClass, String beanName) {
        int place = proxy.indexOf(placeholder);
        proxy.removeAdvisor(place);
        if (isGuarded(AopProxyUtils.getSingletonTarget(proxy))) {
            return;
        }
        List<Advisor> advisors = List.of(proxy.getAdvisors());
        int[] transactional = IntStream.range(place, advisors.size())
                .filter(i -> advisors.get(i).getAdvice() instanceof TransactionInterceptor)
                .toArray();
        guards.of(beanClass).values().forEach(guard -> checkOrder(guard, advisors.subList(0, place), beanClass));
        GuardInterceptor interceptor = new GuardInterceptor(guards, calls, reactiveCalls, proxy, beanClass, beanName);
        if (hasFinishAfter(beanClass)) {
            finishable.putIfAbsent(beanName, interceptor);
        }
        proxy.addAdvisor(
                transactional.length == 0 ? place : transactional[transactional.length - 1] + 1,
                new GuardAdvisor(guards, interceptor::passGate));
        proxy.addAdvisor(transactional.length == 0 ? place : transactional[0], new GuardAdvisor(guards, interceptor));
        BreakerBypass.install(proxy, proxy.indexOf(interceptor), guards, beanClass);
        if (guards.of(beanClass).values().stream().anyMatch(guard -> guard.signature.isReactive())) {
            Resubscriptions.install(proxy, proxy.indexOf(interceptor), guards, beanClass);
        }
    }

    private boolean hasFinishAfter(Class<?> beanClass) {
        return guards.of(beanClass).values().stream().anyMatch(guard -> guard.finishAfter != null);
    }

    List<FinishableMethod> finishableMethods(ApplicationContext context) {
        List<FinishableMethod> methods = new ArrayList<>();
        for (GuardInterceptor interceptor : finishable.values()) {
            for (Guard guard : guards.of(interceptor.beanClass()).values()) {
                if (guard.finishAfter != null) {
                    methods.add(new FinishableMethod(guard, guard.finishAfter, interceptor, context));
                }
            }
        }
        return methods;
    }

    private static void checkOrder(Guard guard, List<Advisor> outside, Class<?> beanClass) {
        Method method = guard.signature.method();
        boolean actsOutsideTransaction =
                guard.lock != null || guard.recover != null || guard.annotation.inDoubtFor().length > 0;
        if (actsOutsideTransaction && Placement.opensTransaction(outside, method, beanClass)) {
            throw Guards.cannotGuard(
                    method,
                    "lock, recover and inDoubtFor must act outside the method's transaction, but the transaction"
                            + " advisor is ordered outside idem's advisor. To mend that, remove the order from @EnableTransactionManagement",
                    null);
        }
    }

    /** Also reads the classes of lazy beans, so that their mistakes stop the start and their tokens can be issued. */
    @Override
    public void afterSingletonsInstantiated() {
        boolean hasCodec = beans.getBean(StoredValues.class).hasCodec();
        for (String name : beans.getBeanDefinitionNames()) {
            Object instance = beans.getSingleton(name);
            Class<?> type = instance != null ? AopProxyUtils.ultimateTargetClass(instance) : beans.getType(name, false);
            if (type == null || beans.getBeanDefinition(name).isAbstract()) {
                continue;
            }
            if (!BeanClasses.belongsToFramework(type)) {
                SafeToRepeatAdvisor.check(
                        type, BeanClasses.methodsOf(type), missedThis(name) && !AopUtils.isAopProxy(instance));
            }
            for (Guard guard : guards.of(type).values()) {
                if (guard.takesKeyFromCurrentRequest()
                        && beans.getBeanNamesForType(HttpCall.Source.class).length == 0
                        && !(guards.isUnderWebFlux() && guard.signature.isReactive())) {
                    throw Guards.cannotGuard(guard.signature.method(), Guard.NO_REQUEST, null);
                }
                Method method = guard.signature.method();
                if (missedThis(name) && !isGuarded(instance)) {
                    throw Guards.cannotGuard(method, CREATED_TOO_EARLY, null);
                }

                if (guard.signature.isReactive()) {
                    // Now, or the first calls would wait for each other on their event loops.
                    var unused = reactiveCalls.get();
                }
                if (guard.takesToken()) {
                    beans.getBean(Tokens.class).checkStore();
                }
                if (guard.finishAfter != null) {
                    prepareForFinisher(name, method, hasCodec);
                }
                if (!hasCodec && !guard.handler && !guard.signature.returnsNothing()) {
                    throw Guards.cannotGuard(
                            method,
                            "idem has no way to store the method's result. The application needs Jackson, or a ResultCodec bean",
                            null);
                }
            }
        }
    }

    private void prepareForFinisher(String beanName, Method method, boolean hasCodec) {
        if (!hasCodec) {
            throw Guards.cannotGuard(
                    method,
                    "idem has no way to store the method's arguments for finishAfter. The application needs Jackson, or a ResultCodec bean",
                    null);
        }
        if (!beans.isSingleton(beanName)) {
            throw Guards.cannotGuard(
                    method,
                    "finishAfter needs a singleton bean, since the finisher has no request or session in which Spring could create the bean",
                    null);
        }
        // A lazy bean is made now, because this node may have to finish another node's call before it gets one of its
        // own.
        beans.getBean(beanName);
    }

    private boolean missedThis(String name) {
        Set<String> early = createdEarlier;
        return early != null && early.contains(name) && !handedIn.contains(name);
    }

    private static boolean isGuarded(@Nullable Object bean) {
        return bean instanceof Advised proxy
                && (Stream.of(proxy.getAdvisors()).anyMatch(advisor -> advisor.getAdvice() instanceof GuardInterceptor)
                        || isGuarded(AopProxyUtils.getSingletonTarget(bean)));
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }
}

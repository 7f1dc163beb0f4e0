package io.idem.internal.watch;

import io.idem.internal.effect.EffectFrame;
import io.idem.internal.reactive.Workers;
import io.idem.internal.sql.KnownFunctions;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.slf4j.LoggerFactory;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.ResolvableType;
import org.springframework.r2dbc.connection.DelegatingConnectionFactory;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

/** Has every R2DBC {@code ConnectionFactory} bean hand out watched connections. */
public final class ConnectionFactories implements BeanPostProcessor, PriorityOrdered {

    private final EffectFrame.Source calls;
    private final Statements statements;
    private final ConfigurableListableBeanFactory beans;

    /** Weak, because connections come and go. */
    private final Map<Object, KnownFunctions> functions = Collections.synchronizedMap(new WeakHashMap<>());

    public ConnectionFactories(EffectFrame.Source calls, Harmless harmless, ConfigurableListableBeanFactory beans) {
        this.calls = calls;
        this.statements = new Statements(calls, harmless);
        this.beans = beans;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof ConnectionFactory factory)
                || bean instanceof Chains.WatchedFactory
                || bean instanceof DelegatingConnectionFactory) {
            return bean;
        }
        Workers workers = beans.getBean(Workers.class);
        MethodInterceptor watcher =
                call -> call.getMethod().getName().equals("create") && call.getArguments().length == 0
                        ? connect(factory, ((ProxyMethodInvocation) call).getProxy(), workers)
                        : call.proceed();
        // A driver's own factory returns its own type of connection, so only a pool or a wrapper can keep its class.
        Object proxy = returnsAnyConnection(factory)
                ? Proxies.keepingType(factory, watcher, Chains.WatchedFactory.class)
                : null;
        if (proxy != null) {
            return proxy;
        }
        if (!isDeclaredAsInterface(name)) {
            LoggerFactory.getLogger(ConnectionFactories.class)
                    .warn(
                            "idem cannot watch the bean '{}', so a reactive call that fails counts as having written."
                                    + " Declare it as a ConnectionFactory.",
                            name);
            calls.noteThreadBoundWatcher();
            return bean;
        }
        ProxyFactory byInterfaces = new ProxyFactory(factory);
        byInterfaces.addInterface(Chains.WatchedFactory.class);
        byInterfaces.addAdvice(watcher);
        return byInterfaces.getProxy();
    }

    private static boolean returnsAnyConnection(ConnectionFactory factory) {
        return ResolvableType.forMethodReturnType(ClassUtils.getMethod(factory.getClass(), "create"))
                        .getGeneric(0)
                        .toClass()
                == Connection.class;
    }

    private boolean isDeclaredAsInterface(String name) {
        return beans.containsBeanDefinition(name)
                && beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition
                && definition.getResolvedFactoryMethod() != null
                && definition.getResolvedFactoryMethod().getReturnType().isInterface();
    }

    private Mono<Connection> connect(ConnectionFactory factory, Object proxy, Workers workers) {
        return Mono.deferContextual(context -> {
            Mono<Connection> opening = Mono.from(factory.create());
            EffectFrame frame = workers.trail.frameOf(context);
            return frame == null && !workers.expectsReactiveCalls()
                    ? opening
                    : workers.trail.runAsPartOf(
                            opening.doOnError(failure -> Statements.failed(frame, failure))
                                    .map(connection -> watch(connection, factory, proxy, workers, frame != null)),
                            frame);
        });
    }

    private Connection watch(
            Connection connection, ConnectionFactory factory, Object proxy, Workers workers, boolean inCall) {
        // A router hands on its target's.
        return connection instanceof WatchedR2dbcConnection
                ? connection
                : new WatchedR2dbcConnection(
                        connection, proxy, statements, () -> functionsBehind(connection, factory), workers, inCall);
    }

    /** R2DBC does not tell where a connection leads. A pool's all lead to one database, and another factory may route. */
    private KnownFunctions functionsBehind(Connection connection, ConnectionFactory factory) {
        boolean isPool = ClassUtils.getUserClass(factory).getName().equals("io.r2dbc.pool.ConnectionPool");
        return functions.computeIfAbsent(
                isPool ? factory : WatchedR2dbcConnection.driversOf(connection), key -> statements.newKnownFunctions());
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }
}

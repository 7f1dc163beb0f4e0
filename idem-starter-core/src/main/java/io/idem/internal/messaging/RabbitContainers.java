package io.idem.internal.messaging;

import static io.idem.internal.reflection.PrivateMember.RABBIT_ADVICE_CHAIN;
import static io.idem.internal.reflection.PrivateMember.RABBIT_FACTORY_CUSTOMIZER;

import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.amqp.rabbit.annotation.RabbitListenerConfigurer;
import org.springframework.amqp.rabbit.config.AbstractRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.ContainerCustomizer;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistrar;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.util.ReflectionUtils;

/** Puts {@link RabbitRefusals} around the listener of each container that is a bean or comes from a factory bean. */
record RabbitContainers(ListableBeanFactory beans, GuardedCode guardedCode)
        implements RabbitListenerConfigurer, BeanPostProcessor {

    /** Called when the application has finished with its factories, just before the factories make the containers. */
    @Override
    public void configureRabbitListeners(RabbitListenerEndpointRegistrar registrar) {
        if (!guardedCode.isPresent()) {
            return;
        }
        for (AbstractRabbitListenerContainerFactory<?> factory : beans.getBeansOfType(
                        AbstractRabbitListenerContainerFactory.class)
                .values()) {
            customize(factory);
        }
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractMessageListenerContainer container && guardedCode.isPresent()) {
            advise(container);
        }
        return bean;
    }

    /** The customizer is a proxy and not a lambda, because its method's erased parameter type changed in Spring AMQP 4. */
    @SuppressWarnings("unchecked")
    private <C extends AbstractMessageListenerContainer> void customize(
            AbstractRabbitListenerContainerFactory<C> factory) {
        Object existing = RABBIT_FACTORY_CUSTOMIZER.read(factory);
        MethodInterceptor configure = call -> {
            if (ReflectionUtils.isToStringMethod(call.getMethod())) {
                return "idem's container customizer";
            }
            if (existing != null) {
                AopUtils.invokeJoinpointUsingReflection(existing, call.getMethod(), call.getArguments());
            }
            advise((AbstractMessageListenerContainer) call.getArguments()[0]);
            return null;
        };
        factory.setContainerCustomizer(ProxyFactory.getProxy(ContainerCustomizer.class, configure));
    }

    /** idem's advice goes outermost, where it sees only the failures that the application's advice has let through. */
    private void advise(AbstractMessageListenerContainer container) {
        Advice[] chain = (Advice[]) RABBIT_ADVICE_CHAIN.read(container);
        Stream<Advice> existing =
                Stream.ofNullable(chain).flatMap(Stream::of).filter(advice -> !(advice instanceof RabbitRefusals));
        Advice refusals = new RabbitRefusals(container, new RabbitHolding(container, beans));
        container.setAdviceChain(Stream.concat(Stream.of(refusals), existing).toArray(Advice[]::new));
    }
}

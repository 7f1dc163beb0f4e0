package io.idem.internal.messaging;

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

    /** Called when the application has finished with its factories, just before they make the containers. */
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

    /** A proxy, not a lambda: the erased parameter type of the customizer's method changed in Spring AMQP 4. */
    @SuppressWarnings("unchecked")
    private <C extends AbstractMessageListenerContainer> void customize(
            AbstractRabbitListenerContainerFactory<C> factory) {
        Object applications = Fields.read(factory, "containerCustomizer");
        MethodInterceptor configure = call -> {
            if (ReflectionUtils.isToStringMethod(call.getMethod())) {
                return "idem's container customizer";
            }
            if (applications != null) {
                AopUtils.invokeJoinpointUsingReflection(applications, call.getMethod(), call.getArguments());
            }
            advise((AbstractMessageListenerContainer) call.getArguments()[0]);
            return null;
        };
        factory.setContainerCustomizer(ProxyFactory.getProxy(ContainerCustomizer.class, configure));
    }

    /** idem's advice goes outermost, where it sees only what the application's own has let through. */
    private void advise(AbstractMessageListenerContainer container) {
        Advice[] chain = Fields.read(container, "adviceChain");
        Stream<Advice> applications =
                Stream.ofNullable(chain).flatMap(Stream::of).filter(advice -> !(advice instanceof RabbitRefusals));
        Advice idems = new RabbitRefusals(container, new RabbitHolding(container, beans));
        container.setAdviceChain(Stream.concat(Stream.of(idems), applications).toArray(Advice[]::new));
    }
}

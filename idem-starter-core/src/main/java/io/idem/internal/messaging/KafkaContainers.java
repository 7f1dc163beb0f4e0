package io.idem.internal.messaging;

import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.kafka.annotation.KafkaListenerConfigurer;
import org.springframework.kafka.config.AbstractKafkaListenerContainerFactory;
import org.springframework.kafka.config.ContainerCustomizer;
import org.springframework.kafka.config.KafkaListenerEndpointRegistrar;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.SeekUtils;
import org.springframework.kafka.listener.adapter.AsyncRepliesAware;

/** Gives {@link KafkaRefusals} to each container that has no error handling of the application's. */
record KafkaContainers(ListableBeanFactory beans, GuardedCode guardedCode)
        implements KafkaListenerConfigurer, BeanPostProcessor {

    /** Called when the application has finished with its factories, just before they make the containers. */
    @Override
    public void configureKafkaListeners(KafkaListenerEndpointRegistrar registrar) {
        if (!guardedCode.isPresent()) {
            return;
        }
        for (AbstractKafkaListenerContainerFactory<?, ?, ?> factory : beans.getBeansOfType(
                        AbstractKafkaListenerContainerFactory.class)
                .values()) {
            customize(factory);
        }
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractMessageListenerContainer<?, ?> container && guardedCode.isPresent()) {
            install(container);
        }
        return bean;
    }

    private static <C extends AbstractMessageListenerContainer<K, V>, K, V> void customize(
            AbstractKafkaListenerContainerFactory<C, K, V> factory) {
        ContainerCustomizer<K, V, C> applications = Fields.read(factory, "containerCustomizer");
        factory.setContainerCustomizer(container -> {
            if (applications != null) {
                applications.configure(container);
            }
            install(container);
        });
    }

    private static void install(AbstractMessageListenerContainer<?, ?> container) {
        if (container.getCommonErrorHandler() != null) {
            return;
        }
        ContainerProperties properties = container.getContainerProperties();
        if (properties.isAsyncAcks()
                || (properties.getMessageListener() instanceof AsyncRepliesAware listener
                        && listener.isAsyncReplies())) {
            // Such a container polls no more until each record is acknowledged, so a seek would never bring it back.
            KafkaRetries.install(container);
        } else if (!isTransactional(properties)) {
            container.setCommonErrorHandler(new KafkaRefusals.ErrorHandler());
        } else if (isStock(container.getAfterRollbackProcessor())) {
            // Here an error handler would make the container commit the transaction of a failed listener.
            container.setAfterRollbackProcessor(new KafkaRefusals.AfterRollback());
        }
    }

    /** A container always has a processor. The stock one has the default back-off, and the recoverer that only logs. */
    private static boolean isStock(Object processor) {
        Object tracker = processor.getClass() == DefaultAfterRollbackProcessor.class
                ? Fields.read(processor, "failureTracker")
                : null;
        if (tracker == null) {
            return false;
        }
        Object backOff = Fields.read(tracker, "backOff");
        Object recoverer = Fields.read(tracker, "recoverer");
        return backOff == SeekUtils.DEFAULT_BACK_OFF
                && recoverer != null
                && recoverer.getClass().getNestHost() == tracker.getClass();
    }

    @SuppressWarnings("removal") // Applications still set it.
    private static boolean isTransactional(ContainerProperties properties) {
        return properties.getKafkaAwareTransactionManager() != null || properties.getTransactionManager() != null;
    }
}

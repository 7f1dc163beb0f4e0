package io.idem.internal.messaging;

import static io.idem.internal.reflection.PrivateMember.KAFKA_FACTORY_CUSTOMIZER;
import static io.idem.internal.reflection.PrivateMember.KAFKA_FAILURE_TRACKER;
import static io.idem.internal.reflection.PrivateMember.KAFKA_TRACKER_BACK_OFF;
import static io.idem.internal.reflection.PrivateMember.KAFKA_TRACKER_RECOVERER;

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

/** Gives {@link KafkaRefusals} to each container that has no error handling from the application. */
record KafkaContainers(ListableBeanFactory beans, GuardedCode guardedCode)
        implements KafkaListenerConfigurer, BeanPostProcessor {

    /** Called when the application has finished with its factories, just before the factories make the containers. */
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

    @SuppressWarnings("unchecked") // The field has the type that its setter takes.
    private static <C extends AbstractMessageListenerContainer<K, V>, K, V> void customize(
            AbstractKafkaListenerContainerFactory<C, K, V> factory) {
        ContainerCustomizer<K, V, C> existing = (ContainerCustomizer<K, V, C>) KAFKA_FACTORY_CUSTOMIZER.read(factory);
        factory.setContainerCustomizer(container -> {
            if (existing != null) {
                existing.configure(container);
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
            // Such a container polls no more until each record is acknowledged, so a seek would never bring a record
            // back.
            KafkaRetries.install(container);
        } else if (!isTransactional(properties)) {
            container.setCommonErrorHandler(new KafkaRefusals.ErrorHandler());
        } else if (isSpringsDefault(container.getAfterRollbackProcessor())) {
            // Here an error handler would make the container commit the transaction of a failed listener.
            container.setAfterRollbackProcessor(new KafkaRefusals.AfterRollback());
        }
    }

    /** A container always has a processor. Spring's default processor has the default back-off and a recoverer that only logs. */
    private static boolean isSpringsDefault(Object processor) {
        Object tracker = processor.getClass() == DefaultAfterRollbackProcessor.class
                ? KAFKA_FAILURE_TRACKER.read(processor)
                : null;
        if (tracker == null) {
            return false;
        }
        Object backOff = KAFKA_TRACKER_BACK_OFF.read(tracker);
        Object recoverer = KAFKA_TRACKER_RECOVERER.read(tracker);
        return backOff == SeekUtils.DEFAULT_BACK_OFF
                && recoverer != null
                && recoverer.getClass().getNestHost() == tracker.getClass();
    }

    @SuppressWarnings("removal") // Applications still call the deprecated setTransactionManager.
    private static boolean isTransactional(ContainerProperties properties) {
        return properties.getKafkaAwareTransactionManager() != null || properties.getTransactionManager() != null;
    }
}

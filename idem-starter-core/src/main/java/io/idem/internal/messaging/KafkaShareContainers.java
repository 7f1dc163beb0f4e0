package io.idem.internal.messaging;

import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.util.ReflectionUtils;

/**
 * Gives {@link KafkaRetries} to the containers of share groups, just before they start. They would reject a refused record,
 * and releasing it would only use up its deliveries. Their factory takes no customizer.
 */
final class KafkaShareContainers implements SmartLifecycle {

    private final ListableBeanFactory beans;
    private final GuardedCode guardedCode;
    private volatile boolean running;

    KafkaShareContainers(ListableBeanFactory beans, GuardedCode guardedCode) {
        this.beans = beans;
        this.guardedCode = guardedCode;
    }

    @Override
    public void start() {
        Stream.concat(
                        beans.getBeanProvider(MessageListenerContainer.class).stream(),
                        beans.getBeanProvider(KafkaListenerEndpointRegistry.class).stream()
                                .flatMap(registry -> registry.getListenerContainers().stream()))
                .filter(container -> container.getClass().getSimpleName().startsWith("ShareKafka")
                        && !AopUtils.isAopProxy(
                                container.getContainerProperties().getMessageListener())
                        && !hasOwnRecoverer(container)
                        && guardedCode.isPresent())
                .forEach(KafkaRetries::install);
        running = true;
    }

    /** Spring Kafka 4.0 has no recoverers. */
    private static boolean hasOwnRecoverer(MessageListenerContainer container) {
        Object recoverer = ReflectionUtils.findField(container.getClass(), "recordRecoverer") == null
                ? null
                : Fields.read(container, "recordRecoverer");
        return recoverer != null && !recoverer.getClass().getName().startsWith("org.springframework.kafka.");
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return Integer.MIN_VALUE;
    }
}

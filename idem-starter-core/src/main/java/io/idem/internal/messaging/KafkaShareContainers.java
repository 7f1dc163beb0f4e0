package io.idem.internal.messaging;

import static io.idem.internal.reflection.PrivateMember.KAFKA_SHARE_RECOVERER;

import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Gives {@link KafkaRetries} to the containers of share groups, just before they start. Such a container would reject
 * a refused record, and releasing the record would only use up its deliveries. This class is a lifecycle bean because the
 * factory of these containers takes no customizer.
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

    /** The field may be missing, because the share containers of Spring Kafka 4.0 have no recoverer. */
    private static boolean hasOwnRecoverer(MessageListenerContainer container) {
        Object recoverer =
                KAFKA_SHARE_RECOVERER.existsIn(container.getClass()) ? KAFKA_SHARE_RECOVERER.read(container) : null;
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

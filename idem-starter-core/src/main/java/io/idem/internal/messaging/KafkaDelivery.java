package io.idem.internal.messaging;

import java.util.HashMap;
import java.util.Map;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.support.GenericMessage;

/** Stands between a listener and its {@link Acknowledgment}, which does not tell afterwards whether it was a nack. */
final class KafkaDelivery implements Acknowledgements.Delivery {

    private final Acknowledgment containers;
    private final Acknowledgment listeners;
    private volatile boolean rejected;

    private KafkaDelivery(Acknowledgment containers) {
        this.containers = containers;
        ProxyFactory proxy = new ProxyFactory(containers);
        proxy.addAdvice((MethodInterceptor) call -> {
            rejected = rejected || call.getMethod().getName().equals("nack");
            return call.proceed();
        });
        this.listeners = (Acknowledgment) proxy.getProxy();
    }

    static Acknowledgements.@Nullable Delivery among(@Nullable Object[] arguments) {
        KafkaDelivery delivery = null;
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            Object carrier = argument instanceof Message<?> message ? message.getHeaders() : argument;
            Object found =
                    carrier instanceof MessageHeaders headers ? headers.get(KafkaHeaders.ACKNOWLEDGMENT) : carrier;
            if (argument != null && found instanceof Acknowledgment acknowledgment) {
                delivery = delivery != null ? delivery : new KafkaDelivery(acknowledgment);
                arguments[i] = delivery.standIn(argument);
            }
        }
        return delivery;
    }

    private Object standIn(Object argument) {
        if (argument instanceof Message<?> message) {
            return new GenericMessage<>(message.getPayload(), (MessageHeaders) standIn(message.getHeaders()));
        }
        if (argument instanceof MessageHeaders headers) {
            Map<String, Object> copy = new HashMap<>(headers);
            copy.put(KafkaHeaders.ACKNOWLEDGMENT, listeners);
            return new MessageHeaders(copy);
        }
        return listeners;
    }

    @Override
    public void acknowledgeDelivery() {
        containers.acknowledge();
    }

    @Override
    public boolean wasRejected() {
        return rejected;
    }
}

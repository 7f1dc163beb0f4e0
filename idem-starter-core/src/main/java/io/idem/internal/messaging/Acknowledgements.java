package io.idem.internal.messaging;

import java.lang.reflect.Method;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/** A listener that acknowledges by hand cannot do so for a replay, in which it does not run. */
public final class Acknowledgements {

    static final String RABBIT_LISTENER = "org.springframework.amqp.rabbit.annotation.RabbitListener";
    static final String KAFKA_LISTENER = "org.springframework.kafka.annotation.KafkaListener";

    private static final Set<String> LISTENERS = Set.of(
            RABBIT_LISTENER,
            KAFKA_LISTENER,
            "org.springframework.amqp.rabbit.annotation.RabbitHandler",
            "org.springframework.kafka.annotation.KafkaHandler");

    private static final boolean KAFKA = ClassUtils.isPresent(KAFKA_LISTENER, Acknowledgements.class.getClassLoader());

    private Acknowledgements() {}

    /** One delivery, for which the container leaves the acknowledgement to the listener. */
    public interface Delivery {

        void acknowledgeDelivery();

        /** Whether the listener has given the message back to the broker. */
        boolean wasRejected();
    }

    /** Finds the delivery that a method was called with. Kafka's argument is replaced by one that notes a rejection. */
    public static @Nullable Delivery among(@Nullable Object[] arguments) {
        for (Object argument : arguments) {
            if (argument instanceof Delivery rabbit) {
                return rabbit;
            }
        }
        return KAFKA ? KafkaDelivery.among(arguments) : null;
    }

    /** A method that the listener calls is only a part of the delivery's work, so it is not one. */
    public static boolean isListener(Method method) {
        MergedAnnotations annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
        boolean implementsListener = method.getName().equals("onMessage")
                && ClassUtils.getAllInterfacesForClassAsSet(method.getDeclaringClass()).stream()
                        .anyMatch(type -> type.getName().matches("org\\.springframework\\..*MessageListener"));
        return implementsListener || LISTENERS.stream().anyMatch(annotations::isPresent);
    }
}

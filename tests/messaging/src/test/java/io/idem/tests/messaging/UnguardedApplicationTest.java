package io.idem.tests.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.idem.Idempotency;
import io.idem.testservers.Database;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;

class UnguardedApplicationTest {

    static Stream<Arguments> applications() {
        return Stream.of(
                arguments(Listeners.class, Map.of(), false),
                arguments(Listeners.class, Map.of("idem.messaging.enabled", "true"), true),
                arguments(UsesTheBean.class, Map.of(), true),
                arguments(UsesTheBean.class, Map.of("idem.messaging.enabled", "false"), false));
    }

    @ParameterizedTest
    @MethodSource("applications")
    void containersAreChangedOnlyWhereSomethingCanBeRefused(
            Class<?> beans, Map<String, String> settings, boolean changed) {
        try (App app = App.start(App.settings(Database.h2().properties(), settings), beans)) {
            var kafka = (AbstractMessageListenerContainer<?, ?>)
                    app.bean(KafkaListenerEndpointRegistry.class).getListenerContainer("kafka");
            Object rabbit = app.bean(RabbitListenerEndpointRegistry.class).getListenerContainer("rabbit");

            assertThat(kafka.getCommonErrorHandler() != null).isEqualTo(changed);
            assertThat((Object[]) new DirectFieldAccessor(rabbit).getPropertyValue("adviceChain"))
                    .hasSize(changed ? 1 : 0);
        }
    }

    static class Listeners {

        @KafkaListener(id = "kafka", topics = "any", autoStartup = "false")
        @RabbitListener(id = "rabbit", queues = "any", autoStartup = "false")
        void on(String text) {}
    }

    static class UsesTheBean extends Listeners {

        @Autowired
        ObjectProvider<Idempotency> idempotency;
    }
}

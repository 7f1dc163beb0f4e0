package io.idem.tests.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.springframework.amqp.core.AmqpAdmin;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageBuilder;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;

/** The broker, as a publisher and an operator see it through an application's connection. */
record Rabbit(App app) {

    static Message messageOf(PaymentReceived event, String messageId) {
        return MessageBuilder.withBody(event.json().getBytes(UTF_8))
                .setContentType("application/json")
                .setMessageId(messageId)
                .build();
    }

    void send(String queue, PaymentReceived... events) {
        for (PaymentReceived event : events) {
            send(queue, messageOf(event, event.paymentId()));
        }
    }

    void send(String queue, Message message) {
        app.bean(RabbitTemplate.class).send(queue, message);
    }

    /** Waits for a message in the queue, which may not exist yet, and checks that it is the event's. */
    Message take(String queue, PaymentReceived event) {
        App.eventually(() -> waiting(queue) > 0);
        Message message = app.bean(RabbitTemplate.class).receive(queue);
        assertThat(message.getBody()).asString(UTF_8).isEqualTo(event.json());
        return message;
    }

    long waiting(String queue) {
        var facts = app.bean(AmqpAdmin.class).getQueueInfo(queue);
        return facts == null ? 0 : facts.getMessageCount();
    }

    /** Waits until all that was sent has been consumed. What was not acknowledged would come back at the stop. */
    void assertAllAcknowledged(String queue) {
        PaymentReceived last = PaymentReceived.fresh();
        send(queue, last);
        app.awaitCredit(last);
        container(queue).stop();
        assertThat(waiting(queue)).isZero();
        container(queue).start();
    }

    AbstractMessageListenerContainer container(String queue) {
        return app.bean(RabbitListenerEndpointRegistry.class).getListenerContainers().stream()
                .map(AbstractMessageListenerContainer.class::cast)
                .filter(container -> List.of(container.getQueueNames()).contains(queue))
                .findFirst()
                .orElseThrow();
    }
}

package io.idem.internal.messaging;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import io.idem.IdempotencyException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.amqp.AmqpException;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageDeliveryMode;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.connection.Connection;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.support.DefaultMessagePropertiesConverter;
import org.springframework.beans.factory.ListableBeanFactory;

/**
 * Puts a copy of a refused message where it is safe. A rejection would not do: the broker drops the message without a
 * word if the queue has no dead-letter exchange, or that exchange no route.
 */
record RabbitHolding(AbstractMessageListenerContainer container, ListableBeanFactory beans) {

    private static final Logger log = LoggerFactory.getLogger(RabbitHolding.class);

    private static final String QUEUE_PREFIX = "idem.held.";
    private static final String DEAD_LETTER_EXCHANGE = "x-dead-letter-exchange";
    private static final long CONFIRM_MILLIS = 30_000;

    /** Returns whether the broker has confirmed that a queue has the copy. */
    boolean deadLetterOrHold(Message message, IdempotencyException refusal) {
        Map<String, Object> declared = declaredArguments(queueOf(message));
        Object exchange = declared.get(DEAD_LETTER_EXCHANGE);
        Object routingKey = declared.getOrDefault(
                "x-dead-letter-routing-key", message.getMessageProperties().getReceivedRoutingKey());
        return (exchange != null && publish(exchange.toString(), String.valueOf(routingKey), message, refusal))
                || hold(message, refusal);
    }

    /** Returns whether the message may now be rejected. */
    boolean prepareRejection(Message message, IdempotencyException refusal) {
        return declaredArguments(queueOf(message)).containsKey(DEAD_LETTER_EXCHANGE) || hold(message, refusal);
    }

    /** The queue is declared only if it is missing, so that an application can declare it with settings of its own. */
    private boolean hold(Message message, IdempotencyException refusal) {
        String queue = QUEUE_PREFIX + queueOf(message);
        return publish("", queue, message, refusal) || (declare(queue) && publish("", queue, message, refusal));
    }

    private boolean declare(String queue) {
        return onNewChannel("declare queue " + queue, channel -> {
            channel.queueDeclare(queue, true, false, false, Map.of());
            return true;
        });
    }

    private boolean publish(String exchange, String routingKey, Message message, IdempotencyException refusal) {
        String target = exchange.isEmpty() ? "queue " + routingKey : "exchange " + exchange;
        boolean stored = onNewChannel("publish to " + target, channel -> {
            AtomicBoolean returned = new AtomicBoolean();
            channel.addReturnListener(unroutable -> returned.set(true));
            channel.confirmSelect();
            channel.basicPublish(exchange, routingKey, true, propertiesOfCopy(message, refusal), message.getBody());
            // The broker returns a message before it confirms it.
            return channel.waitForConfirms(CONFIRM_MILLIS) && !returned.get();
        });
        if (stored) {
            log.error("A message from queue {} was moved to {}. {}", queueOf(message), target, refusal.getMessage());
        }
        return stored;
    }

    private static AMQP.BasicProperties propertiesOfCopy(Message message, IdempotencyException refusal) {
        AMQP.BasicProperties original =
                new DefaultMessagePropertiesConverter().fromMessageProperties(message.getMessageProperties(), "UTF-8");
        Map<String, Object> headers = new HashMap<>(original.getHeaders());
        // The broker would send the copy to these routing keys too.
        headers.remove("CC");
        headers.put("idem-refusal", refusal.code());
        headers.put("idem-queue", queueOf(message));
        return original.builder()
                .headers(headers)
                .deliveryMode(MessageDeliveryMode.toInt(MessageDeliveryMode.PERSISTENT))
                .expiration(null)
                .build();
    }

    private interface Command {
        boolean run(Channel channel) throws IOException, InterruptedException, TimeoutException;
    }

    /** Not one of the application's cached channels: confirms cannot be turned off again, and an error closes it. */
    private boolean onNewChannel(String what, Command command) {
        ConnectionFactory consumers = container.getConnectionFactory();
        ConnectionFactory factory = Objects.requireNonNullElse(consumers.getPublisherConnectionFactory(), consumers);
        try (Connection connection = factory.createConnection()) {
            Channel channel = Objects.requireNonNull(connection.getDelegate())
                    .openChannel()
                    .orElseThrow(() -> new IOException("The connection has no free channel"));
            try {
                return command.run(channel);
            } finally {
                channel.abort();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } catch (IOException
                | TimeoutException
                | ShutdownSignalException
                | AmqpException
                | IllegalArgumentException e) {
            log.warn("Cannot {} for a refused message", what, e);
            return false;
        }
    }

    /** AMQP has no way to ask for a queue's arguments, so only the application's own declaration is known. */
    private Map<String, Object> declaredArguments(String name) {
        Stream<Queue> grouped = beans.getBeanProvider(Declarables.class).stream()
                .flatMap(all -> all.getDeclarablesByType(Queue.class).stream());
        return Stream.concat(beans.getBeanProvider(Queue.class).stream(), grouped)
                .filter(queue -> name.equals(queue.getActualName()))
                .findFirst()
                .map(Queue::getArguments)
                .orElse(Map.of());
    }

    private static String queueOf(Message message) {
        return String.valueOf(message.getMessageProperties().getConsumerQueue());
    }
}

package io.idem.tests.messaging;

import com.rabbitmq.client.Channel;
import io.idem.Idempotency;
import io.idem.Idempotent;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.core.Declarable;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.AbstractRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.DirectRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.api.RabbitListenerErrorHandler;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.amqp.support.converter.Jackson2JsonMessageConverter;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.transaction.annotation.Transactional;

/** Listeners of the other kinds that applications have. */
class RabbitListeners {

    /** What the application's own error handling has been given. */
    record Handled(List<Throwable> failures) {}

    private final Ledger ledger;
    private final Idempotency idempotency;
    private final RabbitTemplate transactedTemplate;

    RabbitListeners(Ledger ledger, Idempotency idempotency, ConnectionFactory connections) {
        this.ledger = ledger;
        this.idempotency = idempotency;
        this.transactedTemplate = new RabbitTemplate(connections);
        transactedTemplate.setChannelTransacted(true);
    }

    @RabbitListener(
            queuesToDeclare = @org.springframework.amqp.rabbit.annotation.Queue("gives-back"),
            ackMode = "MANUAL")
    @Idempotent(name = "payment-received", key = "#event.paymentId")
    @Transactional
    void onGivingBack(PaymentReceived event, Channel channel, @Header(AmqpHeaders.DELIVERY_TAG) long tag)
            throws IOException {
        try {
            ledger.credit(event);
            channel.basicAck(tag, false);
        } catch (IllegalStateException e) {
            channel.basicNack(tag, false, true);
        }
    }

    @RabbitListener(queues = {"with-dead-letters", "with-broken-dead-letters"})
    @RabbitListener(queues = "with-own-handler", containerFactory = "ownHandler")
    @RabbitListener(queues = "with-listener-handler", errorHandler = "listenerHandler")
    @Idempotent(name = "payment-received", key = "#event.paymentId")
    @Transactional
    void on(PaymentReceived event) {
        ledger.credit(event);
    }

    @RabbitListener(queues = "unguarded")
    void onUnguarded(PaymentReceived event) {
        ledger.credit(event);
    }

    @RabbitListener(queues = "transacted", containerFactory = "transacted")
    void onTransacted(PaymentReceived event) {
        transactedTemplate.convertAndSend("receipts", event.paymentId());
        creditOnce(event);
    }

    @RabbitListener(queues = "transacted-by-hand", containerFactory = "transacted", ackMode = "MANUAL")
    void onTransactedByHand(PaymentReceived event, Channel channel, @Header(AmqpHeaders.DELIVERY_TAG) long tag)
            throws IOException {
        onTransacted(event);
        channel.basicAck(tag, false);
    }

    @RabbitListener(queues = "batches", containerFactory = "batches")
    void onBatch(List<PaymentReceived> events) {
        events.forEach(this::creditOnce);
    }

    @RabbitListener(queues = "batches-by-hand", containerFactory = "batches", ackMode = "MANUAL")
    void onBatchByHand(List<org.springframework.messaging.Message<PaymentReceived>> messages, Channel channel)
            throws IOException {
        for (var message : messages) {
            creditOnce(message.getPayload());
            channel.basicAck(message.getHeaders().get(AmqpHeaders.DELIVERY_TAG, Long.class), false);
        }
    }

    private void creditOnce(PaymentReceived event) {
        idempotency.run("payment-received", event.paymentId(), event, () -> ledger.credit(event));
    }

    @Bean
    static SimpleMessageListenerContainer declaredContainer(
            ConnectionFactory connections, Idempotency idempotency, Ledger ledger) {
        SimpleMessageListenerContainer container = new SimpleMessageListenerContainer(connections);
        container.setQueueNames("declared-container");
        container.setMessageListener((Message message) -> {
            String id = message.getMessageProperties().getMessageId();
            idempotency.run("declared", id, message, () -> ledger.credit(new PaymentReceived(id, 100)));
        });
        return container;
    }

    @Bean
    static Handled handled() {
        return new Handled(new CopyOnWriteArrayList<>());
    }

    @Bean
    static RabbitListenerErrorHandler listenerHandler(Handled handled) {
        return (raw, channel, message, failure) -> {
            handled.failures().add(failure);
            throw new AmqpRejectAndDontRequeueException(failure);
        };
    }

    @Bean
    static AbstractRabbitListenerContainerFactory<?> ownHandler(
            Environment settings, ConnectionFactory connections, Handled handled) {
        AbstractRabbitListenerContainerFactory<?> factory = factory(isDirect(settings), connections);
        factory.setDefaultRequeueRejected(false);
        factory.setContainerCustomizer(container -> container.setErrorHandler(handled.failures()::add));
        return factory;
    }

    @Bean
    static AbstractRabbitListenerContainerFactory<?> transacted(Environment settings, ConnectionFactory connections) {
        AbstractRabbitListenerContainerFactory<?> factory = factory(isDirect(settings), connections);
        factory.setChannelTransacted(true);
        return factory;
    }

    @Bean
    static SimpleRabbitListenerContainerFactory batches(ConnectionFactory connections) {
        var factory = (SimpleRabbitListenerContainerFactory) factory(false, connections);
        factory.setBatchListener(true);
        factory.setConsumerBatchEnabled(true);
        factory.setBatchSize(4);
        return factory;
    }

    @Bean
    static Declarables queues() {
        Stream<Queue> plain = Stream.of(
                        "dead-letters",
                        "with-own-handler",
                        "with-listener-handler",
                        "unguarded",
                        "transacted",
                        "transacted-by-hand",
                        "receipts",
                        "batches",
                        "batches-by-hand",
                        "declared-container")
                .map(Queue::new);
        Stream<Queue> deadLettering = Stream.of(
                QueueBuilder.durable("with-dead-letters")
                        .quorum()
                        .deliveryLimit(1)
                        .deadLetterExchange("")
                        .deadLetterRoutingKey("dead-letters")
                        .build(),
                QueueBuilder.durable("with-broken-dead-letters")
                        .deadLetterExchange("nobody-declared-this")
                        .build());
        return new Declarables(Stream.concat(plain, deadLettering).toArray(Declarable[]::new));
    }

    private static boolean isDirect(Environment settings) {
        return "direct".equals(settings.getProperty("spring.rabbitmq.listener.type"));
    }

    private static AbstractRabbitListenerContainerFactory<?> factory(boolean direct, ConnectionFactory connections) {
        AbstractRabbitListenerContainerFactory<?> factory =
                direct ? new DirectRabbitListenerContainerFactory() : new SimpleRabbitListenerContainerFactory();
        factory.setConnectionFactory(connections);
        factory.setMessageConverter(new Jackson2JsonMessageConverter());
        return factory;
    }
}

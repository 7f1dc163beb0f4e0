package io.idem.tests.messaging;

import com.rabbitmq.client.Channel;
import io.idem.Idempotent;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.amqp.support.converter.Jackson2JsonMessageConverter;
import org.springframework.amqp.support.converter.MessageConverter;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** RabbitMQ listeners as the manual describes them. */
class RabbitRecipes {

    private final Ledger ledger;

    RabbitRecipes(Ledger ledger) {
        this.ledger = ledger;
    }

    @RabbitListener(queues = "payments")
    @Idempotent(name = "payment-received", key = "#event.paymentId")
    @Transactional
    void on(PaymentReceived event) {
        ledger.credit(event);
    }

    @RabbitListener(queues = "top-ups")
    @Idempotent(name = "top-up", key = "#id")
    @Transactional
    void onTopUp(PaymentReceived event, @Header(name = AmqpHeaders.MESSAGE_ID, required = false) String id) {
        ledger.credit(event);
    }

    @RabbitListener(queues = "payments-by-hand", ackMode = "MANUAL")
    @Idempotent(name = "payment-received", key = "#event.paymentId")
    @Transactional
    void onByHand(PaymentReceived event, Channel channel, @Header(AmqpHeaders.DELIVERY_TAG) long tag) {
        ledger.credit(event);
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                try {
                    channel.basicAck(tag, false);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        });
    }

    @Bean
    static Declarables recipeQueues() {
        return new Declarables(new Queue("payments"), new Queue("top-ups"), new Queue("payments-by-hand"));
    }

    @Bean
    static MessageConverter rabbitJson() {
        return new Jackson2JsonMessageConverter();
    }
}

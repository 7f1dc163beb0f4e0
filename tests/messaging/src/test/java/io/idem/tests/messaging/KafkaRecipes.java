package io.idem.tests.messaging;

import io.idem.Idempotent;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.converter.RecordMessageConverter;
import org.springframework.kafka.support.converter.StringJsonMessageConverter;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Kafka listeners as the manual describes them. */
class KafkaRecipes {

    private final Ledger ledger;

    KafkaRecipes(Ledger ledger) {
        this.ledger = ledger;
    }

    @KafkaListener(id = "payments", topics = "payments")
    @Idempotent(name = "payment-received", key = "#event.paymentId")
    @Transactional
    void on(PaymentReceived event) {
        ledger.credit(event);
    }

    // docs:kafka-header
    @KafkaListener(id = "top-ups", topics = "top-ups")
    @Idempotent(name = "top-up", key = "#id")
    @Transactional
    void onTopUp(PaymentReceived event, @Header(name = "event-id", required = false) byte[] id) {
        ledger.credit(event);
    }
    // docs:end

    // docs:kafka-manual
    @KafkaListener(id = "payments-by-hand", topics = "payments-by-hand", containerFactory = "manualAcks")
    @Idempotent(name = "payment-received", key = "#event.paymentId")
    @Transactional
    void onByHand(PaymentReceived event, Acknowledgment acknowledgment) {
        ledger.credit(event);
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                acknowledgment.acknowledge();
            }
        });
    }
    // docs:end

    @Bean
    static RecordMessageConverter kafkaJson() {
        return new StringJsonMessageConverter();
    }

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> manualAcks(
            ConsumerFactory<Object, Object> consumers) {
        ConcurrentKafkaListenerContainerFactory<Object, Object> factory = factory(consumers);
        factory.setContainerCustomizer(
                container -> container.getContainerProperties().setAckMode(AckMode.MANUAL));
        return factory;
    }

    static ConcurrentKafkaListenerContainerFactory<Object, Object> factory(ConsumerFactory<Object, Object> consumers) {
        var factory = new ConcurrentKafkaListenerContainerFactory<>();
        factory.setConsumerFactory(consumers);
        factory.setRecordMessageConverter(new StringJsonMessageConverter());
        return factory;
    }
}

package io.idem.tests.messaging;

import io.idem.Idempotency;
import io.idem.IdempotencyException;
import io.idem.Idempotent;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.kafka.support.converter.BatchMessagingMessageConverter;
import org.springframework.kafka.support.converter.StringJsonMessageConverter;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.messaging.Message;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.backoff.FixedBackOff;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Listeners of the other kinds that applications have. */
class KafkaListeners {

    private final Ledger ledger;
    private final Idempotency idempotency;

    private final ObjectProvider<KafkaListeners> self;

    KafkaListeners(Ledger ledger, Idempotency idempotency, ObjectProvider<KafkaListeners> self) {
        this.self = self;
        this.ledger = ledger;
        this.idempotency = idempotency;
    }

    @KafkaListener(id = "held", topics = "held")
    @KafkaListener(id = "transacted", topics = "transacted", containerFactory = "transacted")
    @KafkaListener(id = "own-handler", topics = "own-handler", containerFactory = "ownHandler")
    @Idempotent(name = "payment-received", key = "#event.paymentId")
    @Transactional
    void on(PaymentReceived event) {
        ledger.credit(event);
    }

    @KafkaListener(id = "whole-messages", topics = "whole-messages", containerFactory = "manualAcks")
    @Idempotent(name = "whole-message", key = "#message.headers['event-id']")
    void onMessage(Message<PaymentReceived> message) {
        Acknowledgment acknowledgment = message.getHeaders().get(KafkaHeaders.ACKNOWLEDGMENT, Acknowledgment.class);
        try {
            ledger.credit(message.getPayload());
            acknowledgment.acknowledge();
        } catch (IllegalStateException e) {
            acknowledgment.nack(Duration.ofMillis(10));
        }
    }

    @KafkaListener(id = "async-acks", topics = "async-acks", containerFactory = "asyncAcks")
    @Idempotent(name = "payment-received", key = "#event.paymentId")
    @Transactional
    void onAcknowledgingLater(PaymentReceived event, Acknowledgment acknowledgment) {
        ledger.credit(event);
        new Thread(acknowledgment::acknowledge).start();
    }

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> asyncAcks(
            ConsumerFactory<Object, Object> consumers) {
        var factory = KafkaRecipes.manualAcks(consumers);
        factory.getContainerProperties().setAsyncAcks(true);
        return factory;
    }

    @KafkaListener(id = "futures", topics = "futures")
    CompletableFuture<Void> onAnotherThread(PaymentReceived event) {
        return CompletableFuture.runAsync(() -> self.getObject().on(event));
    }

    @KafkaListener(id = "monos", topics = "monos")
    @Idempotent(name = "payment-received", key = "#event.paymentId")
    Mono<Void> onReactively(PaymentReceived event) {
        return Mono.<Void>fromRunnable(() -> ledger.credit(event)).subscribeOn(Schedulers.boundedElastic());
    }

    @KafkaListener(id = "records", topics = "records")
    @Idempotent(name = "record", key = "#record.headers().lastHeader('event-id').value()")
    @Transactional
    void onRecord(ConsumerRecord<String, String> record) {
        ledger.credit(new PaymentReceived(record.key(), 100));
    }

    @KafkaListener(id = "unguarded", topics = "unguarded")
    @KafkaListener(id = "own-handler-dlt", topics = "own-handler-dlt")
    void onUnguarded(PaymentReceived event) {
        ledger.credit(event);
    }

    // docs:kafka-batch
    @KafkaListener(id = "batches", topics = "batches", containerFactory = "batchListeners")
    @Transactional
    void onBatch(List<PaymentReceived> events) {
        for (PaymentReceived event : events) {
            idempotency.run("payment-received", event.paymentId(), event, () -> ledger.credit(event));
        }
    }
    // docs:end

    // docs:kafka-dead-letters
    static DefaultErrorHandler deadLettering(KafkaTemplate<?, ?> template) {
        var handler = new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template));
        handler.setBackOffFunction((record, failure) -> IdempotencyException.in(failure)
                .map(refusal -> refusal.retryAfter()
                        .map(pause -> new FixedBackOff(pause.toMillis(), FixedBackOff.UNLIMITED_ATTEMPTS))
                        .orElse(new FixedBackOff(0, 0)))
                .orElse(null)); // not a refusal: the handler's usual back-off
        return handler;
    }
    // docs:end

    /** A container that is a bean, and that no factory of the application's has made. */
    @Bean
    static KafkaMessageListenerContainer<Object, Object> transactedBean(
            ConsumerFactory<Object, Object> consumers,
            ProducerFactory<Object, Object> producers,
            Idempotency idempotency,
            Ledger ledger) {
        ContainerProperties properties = new ContainerProperties("transacted-bean");
        properties.setGroupId("transacted-bean");
        properties.setKafkaAwareTransactionManager(kafkaTransactions(producers, "bean-"));
        properties.setMessageListener((MessageListener<Object, Object>) record -> {
            PaymentReceived event = new PaymentReceived((String) record.key(), 100);
            idempotency
                    .call("payment-received", event.paymentId(), event, Void.class)
                    .waitFor(Duration.ZERO)
                    .run(() -> {
                        ledger.credit(event);
                        return null;
                    });
        });
        return new KafkaMessageListenerContainer<>(consumers, properties);
    }

    private static KafkaTransactionManager<Object, Object> kafkaTransactions(
            ProducerFactory<Object, Object> plain, String prefix) {
        var producers = new DefaultKafkaProducerFactory<>(plain.getConfigurationProperties());
        producers.setTransactionIdPrefix(prefix);
        return new KafkaTransactionManager<>(producers);
    }

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> ownHandler(
            ConsumerFactory<Object, Object> consumers, KafkaTemplate<?, ?> template) {
        var factory = KafkaRecipes.factory(consumers);
        factory.setCommonErrorHandler(deadLettering(template));
        return factory;
    }

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> batchListeners(
            ConsumerFactory<Object, Object> consumers) {
        var factory = KafkaRecipes.factory(consumers);
        factory.setBatchListener(true);
        factory.setBatchMessageConverter(new BatchMessagingMessageConverter(new StringJsonMessageConverter()));
        return factory;
    }

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> transacted(
            ConsumerFactory<Object, Object> consumers, ProducerFactory<Object, Object> plain) {

        var factory = KafkaRecipes.factory(consumers);
        factory.getContainerProperties().setKafkaAwareTransactionManager(kafkaTransactions(plain, "tests-"));
        return factory;
    }
}

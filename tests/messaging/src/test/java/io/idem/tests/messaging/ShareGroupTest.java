package io.idem.tests.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotent;
import io.idem.testservers.Database;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerContainerFactory;
import org.springframework.transaction.annotation.Transactional;

/** Share groups came with Spring Kafka 4, so this runs under Spring Boot 4 only, and names their classes as text. */
@ExtendWith(OutputCaptureExtension.class)
@SuppressWarnings("try")
class ShareGroupTest {

    @Test
    void aRefusedRecordIsTriedMoreOftenThanTheBrokerWouldDeliverIt(CapturedOutput log) throws Exception {
        try (App app = App.start(App.settings(Database.h2().properties(), Kafka.properties()), Listener.class)) {
            // A new share group starts at the end of its topic.
            PaymentReceived probe = PaymentReceived.fresh();
            App.eventually(() -> Kafka.send("shared", probe) > 0 && app.credits(probe) > 0);
            PaymentReceived event = PaymentReceived.fresh();

            try (var otherNode = app.occupy(event)) {
                Kafka.send("shared", event);
                App.eventually(() -> log.getAll().split("is tried again", -1).length > 6);
            }

            app.awaitCredit(event);
            assertThat(app.credits(event)).isOne();
        }
    }

    static class Listener {

        @Autowired
        private Ledger ledger;

        @KafkaListener(id = "shared", topics = "shared", containerFactory = "shareGroups")
        @Idempotent(name = "payment-received", key = "#record.key()", fingerprint = "0")
        @Transactional
        void on(ConsumerRecord<String, String> record) {
            ledger.credit(new PaymentReceived(record.key(), 100));
        }

        @Bean
        static KafkaListenerContainerFactory<?> shareGroups() throws ReflectiveOperationException {
            Map<String, Object> settings = Map.of(
                    "bootstrap.servers", Kafka.properties().get("spring.kafka.bootstrap-servers"),
                    "key.deserializer", StringDeserializer.class,
                    "value.deserializer", StringDeserializer.class);
            Object consumers = Class.forName("org.springframework.kafka.core.DefaultShareConsumerFactory")
                    .getConstructor(Map.class)
                    .newInstance(settings);
            return (KafkaListenerContainerFactory<?>)
                    Class.forName("org.springframework.kafka.config.ShareKafkaListenerContainerFactory")
                            .getConstructors()[0]
                            .newInstance(consumers);
        }
    }
}

package io.idem.tests.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.testservers.ChildJvm;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.RabbitServer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.core.AmqpAdmin;
import org.springframework.amqp.core.Queue;

/** The work commits, the consumer is killed before its acknowledgement, and the message comes again. */
class KilledConsumerTest {

    private static final List<String> SOURCES = List.of("payments", "payments-by-hand");

    private final Map<String, String> settings = App.settings(
            DatabaseServer.postgres().newDatabase().properties(),
            RabbitServer.shared().properties(),
            Kafka.properties(),
            // A static member's successor need not wait for its session to time out.
            Map.of("spring.kafka.consumer.properties.group.instance.id", "the-consumer"),
            Map.of("spring.kafka.consumer.properties.session.timeout.ms", "10000"));

    @Test
    void theRedeliveredMessageHasNoSecondEffectAndIsAcknowledged() throws Exception {
        Map<String, Long> ends = new HashMap<>();
        try (App publisher = App.start(settings);
                ChildJvm consumer = App.startChild(
                        App.settings(settings, Map.of(Ledger.HANG_AFTER_COMMIT, "fatal")),
                        RabbitRecipes.class,
                        KafkaRecipes.class)) {
            for (String source : SOURCES) {
                publisher.bean(AmqpAdmin.class).declareQueue(new Queue(source));
                new Rabbit(publisher).send(source, event("rabbit", source));
                ends.put(source, Kafka.send(source, event("kafka", source)));
            }
            events().forEach(event -> consumer.awaitLine("Committed " + event.paymentId()));

            consumer.kill();

            assertThat(events()).allMatch(event -> publisher.credits(event) == 1);
            for (String source : SOURCES) {
                App.eventually(() -> new Rabbit(publisher).waiting(source) == 1);
                assertThat(Kafka.committed(source)).isLessThan(ends.get(source));
            }
        }

        try (App successor = App.start(settings, RabbitRecipes.class, KafkaRecipes.class)) {
            for (String source : SOURCES) {
                new Rabbit(successor).assertAllAcknowledged(source);
                assertThat(new Rabbit(successor).waiting("idem.held." + source)).isZero();
                Kafka.awaitCommitted(source, ends.get(source));
            }
            assertThat(events()).allMatch(event -> successor.credits(event) == 1);
        }
    }

    private static List<PaymentReceived> events() {
        return SOURCES.stream()
                .flatMap(source -> List.of(event("rabbit", source), event("kafka", source)).stream())
                .toList();
    }

    private static PaymentReceived event(String broker, String source) {
        return new PaymentReceived("fatal " + source + " " + broker, 100);
    }
}

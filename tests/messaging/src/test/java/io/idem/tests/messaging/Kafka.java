package io.idem.tests.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;

/** Kafka's own broker, in this JVM, as a publisher and an operator see it. Each topic's group has its name. */
final class Kafka {

    private static final EmbeddedKafkaBroker BROKER = startBroker();
    private static final Map<String, Object> ADDRESS = Map.of("bootstrap.servers", BROKER.getBrokersAsString());
    private static final Admin ADMIN = Admin.create(ADDRESS);
    private static final KafkaProducer<String, String> PRODUCER =
            new KafkaProducer<>(ADDRESS, new StringSerializer(), new StringSerializer());

    private Kafka() {}

    static Map<String, String> properties() {
        return Map.of("spring.kafka.bootstrap-servers", BROKER.getBrokersAsString());
    }

    /** Sends to the first of the topic's two partitions, and returns the offset after the last record. */
    static long send(String topic, PaymentReceived... events) throws Exception {
        long end = 0;
        for (PaymentReceived event : events) {
            end = send(topic, 0, event, event.paymentId());
        }
        return end;
    }

    static long send(String topic, int partition, PaymentReceived event, String eventId) throws Exception {
        List<Header> headers = List.of(
                new RecordHeader("event-id", eventId.getBytes(UTF_8)),
                new RecordHeader("trace", UUID.randomUUID().toString().getBytes(UTF_8)));
        var record = new ProducerRecord<>(topic, partition, event.paymentId(), event.json(), headers);
        return PRODUCER.send(record).get().offset() + 1;
    }

    /** The offset in the first partition from which a new consumer would go on. */
    static long committed(String topic) throws Exception {
        OffsetAndMetadata offset = ADMIN.listConsumerGroupOffsets(topic)
                .partitionsToOffsetAndMetadata()
                .get()
                .get(new TopicPartition(topic, 0));
        return offset == null ? 0 : offset.offset();
    }

    static void awaitCommitted(String topic, long end) {
        App.eventually(() -> committed(topic) == end);
    }

    private static EmbeddedKafkaBroker startBroker() {
        EmbeddedKafkaBroker broker = new EmbeddedKafkaKraftBroker(
                        1,
                        2,
                        "payments",
                        "payments-by-hand",
                        "top-ups",
                        "async-acks",
                        "futures",
                        "monos",
                        "shared",
                        "whole-messages",
                        "records",
                        "batches",
                        "held",
                        "transacted",
                        "transacted-bean",
                        "own-handler",
                        "own-handler-dlt",
                        "unguarded")
                .brokerProperties(Map.of(
                        "group.initial.rebalance.delay.ms", "0",
                        "offsets.topic.num.partitions", "1",
                        "share.coordinator.state.topic.num.partitions", "1",
                        "share.coordinator.state.topic.replication.factor", "1",
                        "share.coordinator.state.topic.min.isr", "1",
                        "transaction.state.log.num.partitions", "1",
                        "transaction.state.log.replication.factor", "1",
                        "transaction.state.log.min.isr", "1",
                        "log.cleaner.enable", "false"))
                .adminTimeout(120);
        broker.afterPropertiesSet();
        Runtime.getRuntime().addShutdownHook(new Thread(broker::destroy));
        return broker;
    }
}

/** Keeps RabbitMQ's and Kafka's listener containers from losing a refused message, and acknowledges replays. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.messaging;

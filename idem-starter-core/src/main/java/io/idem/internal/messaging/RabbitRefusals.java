package io.idem.internal.messaging;

import static io.idem.internal.reflection.PrivateMember.RABBIT_BATCH_SIZE;
import static io.idem.internal.reflection.PrivateMember.RABBIT_EXCEPTION_STRATEGY;

import com.rabbitmq.client.Channel;
import io.idem.IdempotencyException;
import io.idem.internal.engine.RefusingRecord;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.ImmediateAcknowledgeAmqpException;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.rabbit.connection.ChannelProxy;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * Container advice that tries a message again after a passing refusal, and moves the message aside after a lasting
 * refusal. The tries are made in place: a requeued message loses its turn, and counts towards a quorum queue's delivery limit.
 */
record RabbitRefusals(AbstractMessageListenerContainer container, RabbitHolding holding) implements MethodInterceptor {

    private static final Logger log = LoggerFactory.getLogger(RabbitRefusals.class);

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Channel channel = (Channel) Objects.requireNonNull(invocation.getArguments()[0]);
        Object data = Objects.requireNonNull(invocation.getArguments()[1]);
        RabbitDelivery manual =
                container.getAcknowledgeMode().isManual() ? new RabbitDelivery(channel, messagesOf(data)) : null;
        new Tries((ProxyMethodInvocation) invocation, channel, manual).deliver(data);
        return null;
    }

    private final class Tries {

        private final ProxyMethodInvocation listener;
        private final Channel channel;
        private final @Nullable RabbitDelivery manual;

        Tries(ProxyMethodInvocation listener, Channel channel, @Nullable RabbitDelivery manual) {
            this.listener = listener;
            this.channel = channel;
            this.manual = manual;
        }

        void deliver(Object data) throws Throwable {
            for (long refusals = 1; ; refusals++) {
                try {
                    listener.invocableClone(manual == null ? channel : manual.channelForListener(), data)
                            .proceed();
                    return;
                } catch (RuntimeException failure) {
                    IdempotencyException refusal =
                            IdempotencyException.in(failure).orElse(null);
                    if (refusal == null || isHandledByApplication(failure)) {
                        throw failure;
                    }
                    RefusingRecord.keepForever(refusal);
                    if (channel instanceof ChannelProxy proxy && proxy.isTransactional()) {
                        throw rollBack(data, refusal);
                    }
                    if (refusal.retryAfter().isEmpty() && setAside(data, refusal)) {
                        return;
                    }
                    if (!pause(data, refusal, BackOff.after(refusals))) {
                        throw new ImmediateRequeueAmqpException(refusal);
                    }
                }
            }
        }

        private boolean setAside(Object data, IdempotencyException refusal) throws Throwable {
            List<Message> messages = messagesOf(data);
            if (messages.size() > 1) {
                // The refusal does not say which message of the batch it is for.
                for (Message message : messages) {
                    deliver(List.of(message));
                }
                return true;
            }
            boolean moved = holding.deadLetterOrHold(messages.get(0), refusal);
            if (moved && manual != null) {
                manual.acknowledge(messages.get(0));
            }
            return moved;
        }

        /** What the refused try has done in the container's transaction must be undone, so the broker redelivers. */
        private RuntimeException rollBack(Object data, IdempotencyException refusal) throws IOException {
            boolean reject = refusal.retryAfter().isEmpty()
                    && !sharesTransaction(data)
                    && messagesOf(data).stream().allMatch(message -> holding.prepareRejection(message, refusal));
            if (!reject) {
                pause(data, refusal, refusal.retryAfter().orElse(Duration.ofSeconds(1)));
            }
            if (manual != null) {
                manual.rollBackAndReject(!reject);
            }
            return reject ? new AmqpRejectAndDontRequeueException(refusal) : new ImmediateRequeueAmqpException(refusal);
        }

        /** Returns false if the consumer is ending, after which the broker delivers the message again. */
        private boolean pause(Object data, IdempotencyException refusal, Duration pause) {
            log.warn(
                    "A message from queue {} is tried again in {} ms. {}",
                    messagesOf(data).get(0).getMessageProperties().getConsumerQueue(),
                    pause.toMillis(),
                    refusal.getMessage());
            return BackOff.sleep(pause, () -> container.isActive() && channel.isOpen());
        }

        private boolean isHandledByApplication(RuntimeException failure) {
            return (manual != null && manual.wasRejected()) || hasOwnErrorHandler() || hasVerdict(failure);
        }
    }

    /** Whether a rejection would also drop earlier messages, whose work is rolled back together with this message's work. */
    private boolean sharesTransaction(Object data) {
        return data instanceof Message
                && container instanceof SimpleMessageListenerContainer
                && !Integer.valueOf(1).equals(RABBIT_BATCH_SIZE.read(container));
    }

    /** Spring's default handler is known by its simple name, because the class moved to another package in Spring AMQP 4.1. */
    private boolean hasOwnErrorHandler() {
        Object handler = container.getErrorHandler();
        return handler != null
                && !(isSpringClass(handler, "ConditionalRejectingErrorHandler")
                        && isSpringClass(RABBIT_EXCEPTION_STRATEGY.read(handler), "DefaultExceptionStrategy"));
    }

    private static boolean isSpringClass(@Nullable Object object, String simpleName) {
        return object != null
                && object.getClass().getName().startsWith("org.springframework.")
                && object.getClass().getSimpleName().equals(simpleName);
    }

    /** Whether the application's code, on the refusal's way out, has said what becomes of the message. */
    private static boolean hasVerdict(Throwable failure) {
        // Spring Boot's retry settings end in a recoverer that would drop the message, and that recoverer wraps its
        // rejection in an exception with this text.
        Throwable defaultRejection = "Retry Policy Exhausted".equals(failure.getMessage()) ? failure.getCause() : null;
        return Stream.iterate(failure, cause -> !(cause instanceof IdempotencyException), Throwable::getCause)
                .anyMatch(cause -> cause instanceof ImmediateAcknowledgeAmqpException
                        || cause instanceof ImmediateRequeueAmqpException
                        || (cause instanceof AmqpRejectAndDontRequeueException && cause != defaultRejection));
    }

    private static List<Message> messagesOf(Object data) {
        return data instanceof List<?> batch
                ? batch.stream().map(Message.class::cast).toList()
                : List.of((Message) data);
    }
}

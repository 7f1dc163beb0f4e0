package io.idem.internal.messaging;

import com.rabbitmq.client.Channel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.Message;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;

/**
 * What a listener that acknowledges by hand has done with one message or batch. A listener that is tried again may
 * acknowledge again, for which the broker would close the channel, so it gets a channel that passes on only the first.
 */
final class RabbitDelivery implements InvocationHandler {

    private final Channel channel;
    private final Set<Long> tags;
    private final Set<Long> settled = ConcurrentHashMap.newKeySet();
    private volatile boolean rejected;

    RabbitDelivery(Channel channel, List<Message> messages) {
        this.channel = channel;
        this.tags = messages.stream().map(RabbitDelivery::tag).collect(Collectors.toSet());
    }

    Channel channelForListener() {
        Set<Class<?>> types = ClassUtils.getAllInterfacesAsSet(channel);
        types.add(Acknowledgements.Delivery.class);
        return (Channel) Proxy.newProxyInstance(getClass().getClassLoader(), types.toArray(Class<?>[]::new), this);
    }

    /** Whether the listener itself has given a message back to the broker. */
    boolean wasRejected() {
        return rejected;
    }

    void acknowledge(Message message) throws IOException {
        acknowledge(tag(message));
    }

    /** In a transacted channel, the rollback also undoes what the listener has acknowledged. */
    void rollBackAndReject(boolean requeue) throws IOException {
        channel.txRollback();
        for (long tag : tags) {
            channel.basicReject(tag, requeue);
        }
        channel.txCommit();
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        return switch (method.getName()) {
            case "acknowledgeDelivery" -> acknowledgeAll();
            case "wasRejected" -> rejected;
            case "basicAck", "basicNack", "basicReject" ->
                settles(method.getName(), arguments) ? passOn(method, arguments) : null;
            case "equals" -> channel.equals(unwrap(arguments[0]));
            default -> passOn(method, arguments);
        };
    }

    /** Notes the listener's word, and returns false if the broker has had one for this message. */
    private boolean settles(String command, Object[] arguments) {
        long tag = (Long) arguments[0];
        rejected |= !command.equals("basicAck");
        boolean first = !tags.contains(tag) || settled.add(tag);
        if (!command.equals("basicReject") && (Boolean) arguments[1]) {
            tags.stream().filter(earlier -> earlier < tag).forEach(settled::add);
        }
        return first;
    }

    private @Nullable Object acknowledgeAll() {
        try {
            for (long tag : tags) {
                acknowledge(tag);
            }
            return null;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot acknowledge a replayed message", e);
        }
    }

    private void acknowledge(long tag) throws IOException {
        if (settled.add(tag)) {
            channel.basicAck(tag, false);
        }
    }

    private @Nullable Object passOn(Method method, Object[] arguments) throws Throwable {
        return AopUtils.invokeJoinpointUsingReflection(channel, method, arguments);
    }

    private static @Nullable Object unwrap(@Nullable Object other) {
        return other instanceof Acknowledgements.Delivery
                        && Proxy.getInvocationHandler(other) instanceof RabbitDelivery delivery
                ? delivery.channel
                : other;
    }

    private static long tag(Message message) {
        return message.getMessageProperties().getDeliveryTag();
    }
}

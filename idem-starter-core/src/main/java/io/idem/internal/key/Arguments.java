package io.idem.internal.key;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Which arguments are the request, and which only say how it arrived. Libraries are known by name, not linked. */
public final class Arguments {

    private static final Set<String> INFRASTRUCTURE = Set.of(
            "java.security.Principal",
            "jakarta.servlet.ServletRequest",
            "jakarta.servlet.ServletResponse",
            "jakarta.servlet.http.HttpSession",
            "jakarta.jms.Session",
            "kotlin.coroutines.Continuation",
            "org.springframework.web.server.ServerWebExchange",
            "org.springframework.web.server.WebSession",
            "org.springframework.http.server.reactive.ServerHttpRequest",
            "org.springframework.http.server.reactive.ServerHttpResponse",
            "com.rabbitmq.client.Channel",
            "graphql.GraphQLContext",
            "graphql.schema.DataFetchingEnvironment",
            "graphql.schema.DataFetchingFieldSelectionSet",
            "org.apache.kafka.clients.consumer.ShareConsumer",
            "org.springframework.kafka.support.ShareAcknowledgment",
            "org.apache.kafka.clients.consumer.Consumer",
            "org.springframework.amqp.core.MessageProperties",
            "org.springframework.kafka.support.Acknowledgment",
            "org.springframework.kafka.listener.adapter.ConsumerRecordMetadata",
            "org.springframework.messaging.MessageHeaders",
            "org.springframework.messaging.support.MessageHeaderAccessor",
            "org.springframework.ui.Model",
            "org.springframework.validation.Errors");

    private static final Set<String> HEADER_ANNOTATIONS = Set.of(
            "org.springframework.messaging.handler.annotation.Header",
            "org.springframework.messaging.handler.annotation.Headers");

    private static final Map<String, String> PAYLOAD_GETTERS = Map.of(
            "org.springframework.messaging.Message", "getPayload",
            "org.springframework.amqp.core.Message", "getBody",
            "org.apache.kafka.clients.consumer.ConsumerRecord", "value");

    private static final ClassValue<Optional<Method>> PAYLOAD_GETTER = new ClassValue<>() {
        @Override
        protected Optional<Method> computeValue(Class<?> type) {
            return supertypes(type)
                    .filter(known -> PAYLOAD_GETTERS.containsKey(known.getName()))
                    .map(known -> ClassUtils.getMethod(known, PAYLOAD_GETTERS.getOrDefault(known.getName(), "")))
                    .findFirst();
        }
    };

    private Arguments() {}

    public static boolean isPartOfRequest(MethodParameter parameter) {
        return supertypes(parameter.getParameterType()).noneMatch(type -> INFRASTRUCTURE.contains(type.getName()))
                && Stream.of(parameter.getParameterAnnotations())
                        .noneMatch(annotation -> HEADER_ANNOTATIONS.contains(
                                annotation.annotationType().getName()));
    }

    static boolean isMessage(Object value) {
        return PAYLOAD_GETTER.get(value.getClass()).isPresent();
    }

    static @Nullable Object payloadOf(Object message) {
        return ReflectionUtils.invokeMethod(
                PAYLOAD_GETTER.get(message.getClass()).orElseThrow(), message);
    }

    private static Stream<Class<?>> supertypes(Class<?> type) {
        Stream<Class<?>> parents =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
        return Stream.concat(Stream.of(type), parents.flatMap(Arguments::supertypes));
    }
}

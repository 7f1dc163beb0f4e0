package io.idem.internal.aop;

import io.idem.IdempotencyException.ResultNotKept;
import io.idem.internal.codec.Shapes;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.key.Digest;
import io.idem.spi.Bytes;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/** The arguments of a method with {@code finishAfter}, on their way into the store and back. */
final class StoredArguments {

    /** A class from these packages says how a call has arrived, or who has sent it. It is not the request's data. */
    private static final List<String> FRAMEWORKS = List.of(
            "org.springframework.",
            "jakarta.",
            "reactor.",
            "org.reactivestreams.",
            "kotlinx.",
            "graphql.",
            "com.rabbitmq.",
            "org.apache.kafka.");

    private static final List<String> CREDENTIAL_ANNOTATIONS = List.of(
            "org.springframework.web.bind.annotation.CookieValue",
            "org.springframework.security.core.annotation.AuthenticationPrincipal",
            "org.springframework.security.core.annotation.CurrentSecurityContext");

    private static final String HEADER = "org.springframework.web.bind.annotation.RequestHeader";
    private static final Set<String> CREDENTIAL_HEADERS = Set.of("authorization", "proxy-authorization", "cookie");

    private final List<MethodParameter> parameters;
    private final List<Type> types;

    /**
     * Checks the parameters.
     *
     * @param callerHeader {@code idem.caller.header}, whose value is a secret such as an API key; empty if there is none
     * @throws IllegalArgumentException with the reason, if a parameter cannot be stored
     */
    StoredArguments(Signature signature, boolean handler, String callerHeader) {
        MethodParameter[] all = new AnnotatedMethod(signature.method()).getMethodParameters();
        // The last parameter of a suspend function is Kotlin's own.
        this.parameters =
                List.of(all).subList(0, all.length - (KotlinDetector.isSuspendingFunction(signature.method()) ? 1 : 0));
        this.types = parameters.stream()
                .map(parameter ->
                        GenericTypeResolver.resolveType(parameter.getGenericParameterType(), signature.beanClass()))
                .toList();
        for (MethodParameter parameter : parameters) {
            parameter.initParameterNameDiscovery(new DefaultParameterNameDiscoverer());
            boolean isModel = handler
                    && Map.class.isAssignableFrom(parameter.getParameterType())
                    && !parameter.hasParameterAnnotations();
            if (isModel
                    || holdsCredentials(parameter, callerHeader)
                    || !isData(ResolvableType.forMethodParameter(parameter))) {
                throw new IllegalArgumentException(
                        "finishAfter must store the arguments, and its "
                                + parameter.getParameterType().getSimpleName()
                                + " parameter is not plain data, or holds credentials. Instead, put @Idempotent on a service method that takes plain values, and call that service from this method");
            }
        }
    }

    private static boolean isData(ResolvableType type) {
        Class<?> raw = type.toClass();
        return type.isArray()
                ? isData(type.getComponentType())
                : FRAMEWORKS.stream().noneMatch(raw.getName()::startsWith)
                        && !isCode(raw)
                        && !AutoCloseable.class.isAssignableFrom(raw)
                        && !Principal.class.isAssignableFrom(raw)
                        && ClassUtils.getAllInterfacesForClassAsSet(raw).stream()
                                .noneMatch(each -> each.getName().startsWith("org.springframework.security."))
                        && Stream.of(type.getGenerics()).allMatch(each -> each.toClass() == raw || isData(each));
    }

    /** An application's own functional interface may be implemented by plain records, so only the language's count. */
    private static boolean isCode(Class<?> type) {
        return type.getName().startsWith("kotlin.jvm.functions.")
                || (type.getName().startsWith("java.") && type.isAnnotationPresent(FunctionalInterface.class));
    }

    private static boolean holdsCredentials(MethodParameter parameter, String callerHeader) {
        MergedAnnotations annotations = MergedAnnotations.from(parameter.getParameterAnnotations());
        MergedAnnotation<Annotation> header = annotations.get(HEADER);
        if (!header.isPresent()) {
            return CREDENTIAL_ANNOTATIONS.stream().anyMatch(annotations::isPresent);
        }
        String name = header.getString("name").isEmpty()
                ? String.valueOf(parameter.getParameterName())
                : header.getString("name");
        return Map.class.isAssignableFrom(parameter.getParameterType())
                || name.equalsIgnoreCase(callerHeader)
                || CREDENTIAL_HEADERS.contains(name.toLowerCase(Locale.ROOT));
    }

    /** @throws IOException if an argument would not come back equal, or is too large */
    List<Bytes> encode(@Nullable Object[] arguments, StoredValues values) throws IOException {
        List<Bytes> encoded = new ArrayList<>();
        for (int i = 0; i < types.size(); i++) {
            encoded.add(values.encodeExactly(arguments[i], types.get(i)));
        }
        return encoded;
    }

    /** Returns null unless the arguments have been stored for these very parameters. */
    @Nullable
    Object @Nullable [] decode(String operation, List<Bytes> encoded, Bytes shape, StoredValues values) {
        if (encoded.size() != types.size()) {
            return null;
        }
        @Nullable Object[] arguments = new Object[types.size()];
        try {
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] = values.decode(operation, encoded.get(i), types.get(i));
            }
        } catch (ResultNotKept changed) {
            return null;
        }
        return shapeOf(arguments).equals(shape) ? arguments : null;
    }

    /** The names count too, since two parameters of one type may have changed places. */
    Bytes shapeOf(@Nullable Object[] arguments) {
        Digest digest = new Digest();
        for (MethodParameter parameter : parameters) {
            digest.add(String.valueOf(parameter.getParameterName()))
                    .add(parameter.getParameterType().getSimpleName());
        }
        Shapes.of(Arrays.asList(arguments).subList(0, types.size())).forEach(digest::add);
        return digest.shortened();
    }
}

package io.idem.internal.aop;

import io.idem.internal.codec.Futures;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** The reactive return types that idem follows. They carry a subscriber's context, and with it the call. */
final class ReactiveTypes {

    private static final String MONO = "reactor.core.publisher.Mono";
    private static final String FLUX = "reactor.core.publisher.Flux";
    private static final Set<String> MANY =
            Set.of(FLUX, "org.reactivestreams.Publisher", "kotlinx.coroutines.flow.Flow");

    private ReactiveTypes() {}

    /** Null if the method is not reactive. Spring turns a {@code suspend} function into a {@code Mono} or a {@code Flux}. */
    static @Nullable Class<?> seenByAdvice(Method method, Type declared) {
        Class<?> type = ResolvableType.forType(declared).toClass();
        if (!KotlinDetector.isSuspendingFunction(method)) {
            return type.getName().equals(MONO) || MANY.contains(type.getName()) ? type : null;
        }
        if (!ClassUtils.isPresent("kotlinx.coroutines.reactor.MonoKt", ReactiveTypes.class.getClassLoader())) {
            throw new IllegalArgumentException(
                    "the method is a suspend function, for which Spring needs kotlinx-coroutines-reactor. Add that dependency");
        }
        return ClassUtils.resolveClassName(
                MANY.contains(type.getName()) ? FLUX : MONO, ReactiveTypes.class.getClassLoader());
    }

    /** The type of the whole result. */
    static Type resultOf(Type declared) {
        String name = ResolvableType.forType(declared).toClass().getName();
        if (MANY.contains(name)) {
            return ResolvableType.forClassWithGenerics(
                            List.class, ResolvableType.forType(Futures.firstArgument(declared)))
                    .getType();
        }
        Type value = name.equals(MONO) ? Futures.firstArgument(declared) : declared;
        return value.getTypeName().equals("kotlin.Unit") ? Void.class : value;
    }
}

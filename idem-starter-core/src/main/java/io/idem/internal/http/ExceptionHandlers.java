package io.idem.internal.http;

import io.idem.IdempotencyException;
import io.idem.internal.rules.Ending;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;

/** Finds the application's {@code @ExceptionHandler} that Spring is going to choose. */
public final class ExceptionHandlers {

    private static final Set<Class<?>> CATCH_ALL = Set.of(Throwable.class, Exception.class, RuntimeException.class);

    private final Map<Class<?>, ExceptionHandlerMethodResolver> controllers = new ConcurrentHashMap<>();
    private final Map<ControllerAdviceBean, ExceptionHandlerMethodResolver> advice;

    public ExceptionHandlers(Map<ControllerAdviceBean, ExceptionHandlerMethodResolver> advice) {
        this.advice = advice;
    }

    /** The first that names a refusal's type. One for any exception would swallow it. */
    public Optional<HandlerMethod> forRefusal(
            @Nullable HandlerMethod handler, Throwable refusal, List<MediaType> accepted) {
        return candidates(handler, refusal, accepted)
                .filter(found -> found.takes(refusal, IdempotencyException.class::isAssignableFrom))
                .findFirst()
                .map(found ->
                        new HandlerMethod(found.bean().get(), found.mapping().getHandlerMethod()));
    }

    public Ending.Handler kindOf(@Nullable HandlerMethod handler, Throwable failure, List<MediaType> accepted) {
        return candidates(handler, failure, accepted)
                .findFirst()
                .map(found -> found.takes(failure, type -> !CATCH_ALL.contains(type))
                        ? Ending.Handler.SPECIFIC
                        : Ending.Handler.CATCH_ALL)
                .orElse(Ending.Handler.NONE);
    }

    private record Found(Supplier<Object> bean, ExceptionHandlerMappingInfo mapping) {

        /** Whether it names the exception, or a cause of it, by such a type. */
        boolean takes(Throwable failure, Predicate<Class<?>> such) {
            return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                    .limit(32)
                    .anyMatch(cause -> mapping.getExceptionTypes().stream()
                            .anyMatch(type -> type.isInstance(cause) && such.test(type)));
        }
    }

    /** In Spring's order: the controller's own, then each advice's. */
    private Stream<Found> candidates(@Nullable HandlerMethod handler, Throwable failure, List<MediaType> accepted) {
        Class<?> controller = handler == null ? null : handler.getBeanType();
        Stream<Found> own = Stream.ofNullable(handler)
                .flatMap(method -> find(
                        method::getBean,
                        controllers.computeIfAbsent(method.getBeanType(), ExceptionHandlerMethodResolver::new),
                        failure,
                        accepted));
        return Stream.concat(
                own,
                advice.entrySet().stream()
                        .filter(entry -> entry.getKey().isApplicableToBeanType(controller))
                        .flatMap(entry -> find(entry.getKey()::resolveBean, entry.getValue(), failure, accepted)));
    }

    private static Stream<Found> find(
            Supplier<Object> bean,
            ExceptionHandlerMethodResolver handlers,
            Throwable failure,
            List<MediaType> accepted) {
        return accepted.stream()
                .flatMap(mediaType -> Stream.ofNullable(handlers.resolveExceptionMapping(failure, mediaType)))
                .map(mapping -> new Found(bean, mapping));
    }
}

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

    /**
     * Returns the first exception handler that names a refusal's type. A catch-all handler would swallow the refusal.
     */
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

        /** Returns whether this handler names the failure, or one of its causes, by a type that passes the test. */
        boolean takes(Throwable failure, Predicate<Class<?>> typeTest) {
            return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                    .limit(32)
                    .anyMatch(cause -> mapping.getExceptionTypes().stream()
                            .anyMatch(type -> type.isInstance(cause) && typeTest.test(type)));
        }
    }

    /** Returns the matching handlers in Spring's order: first the controller's own, then those of each advice. */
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

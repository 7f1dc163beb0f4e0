package io.idem.internal.http;

import io.idem.IdempotencyException;
import io.idem.internal.rules.Ending;
import io.idem.internal.rules.TypeNames;
import java.util.LinkedHashMap;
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
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.MediaType;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;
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

    public static ExceptionHandlers in(ApplicationContext context) {
        Map<ControllerAdviceBean, ExceptionHandlerMethodResolver> advice = new LinkedHashMap<>();
        for (ControllerAdviceBean bean : ControllerAdviceBean.findAnnotatedBeans(context)) {
            advice.put(
                    bean,
                    new ExceptionHandlerMethodResolver(Objects.requireNonNullElse(bean.getBeanType(), Object.class)));
        }
        return new ExceptionHandlers(advice);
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

    /**
     * The status that a client would get for the failure, as far as that can be told without a request. Where it cannot, this
     * is 500, so that the finisher goes on. That tells no client anything.
     */
    int expectedStatus(@Nullable HandlerMethod handler, Throwable failure) {
        ResponseStatus declared = candidates(handler, failure, List.of(MediaType.ALL))
                .findFirst()
                .filter(found -> found.takes(failure, type -> !CATCH_ALL.contains(type)))
                .map(found -> AnnotatedElementUtils.findMergedAnnotation(
                        found.mapping().getHandlerMethod(), ResponseStatus.class))
                .orElse(null);
        // A handler that builds its own response, such as Spring's for problem details, keeps the exception's status.
        return declared == null ? statusOfUnhandled(failure) : declared.code().value();
    }

    /** The status of an exception that no {@code @ExceptionHandler} takes. */
    static int statusOfUnhandled(Throwable failure) {
        int declared = statusDeclaredBy(failure);
        if (declared != 0) {
            return declared;
        }
        // A filter of Spring Security answers these with 401 or 403.
        return TypeNames.isUnder(failure, "org.springframework.security.") ? 403 : 500;
    }

    /** Zero if the exception has no status of its own. */
    private static int statusDeclaredBy(Throwable failure) {
        if (failure instanceof ErrorResponse error) {
            return error.getStatusCode().value();
        }
        ResponseStatus declared = AnnotatedElementUtils.findMergedAnnotation(failure.getClass(), ResponseStatus.class);
        return declared == null ? 0 : declared.code().value();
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

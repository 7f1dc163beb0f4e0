package io.idem.internal.servlet;

import io.idem.IdempotencyException;
import io.idem.internal.rules.Ending;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.web.HttpMediaTypeNotAcceptableException;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;

/** The application's {@code @ExceptionHandler}s. For a refusal, it calls only one that names a refusal's type. */
final class RefusalHandlers extends ExceptionHandlerExceptionResolver {

    private static final Set<Class<?>> CATCH_ALL = Set.of(Throwable.class, Exception.class, RuntimeException.class);

    private final Map<Class<?>, ExceptionHandlerMethodResolver> controllers = new ConcurrentHashMap<>();
    private Map<ControllerAdviceBean, ExceptionHandlerMethodResolver> advice = Map.of();

    /** Takes its converters and its advice from Spring's own resolver, as the application has configured it. */
    RefusalHandlers(ApplicationContext context) {
        context.getBeanProvider(HandlerExceptionResolverComposite.class).stream()
                .flatMap(composite -> composite.getExceptionResolvers().stream())
                .filter(ExceptionHandlerExceptionResolver.class::isInstance)
                .map(ExceptionHandlerExceptionResolver.class::cast)
                .findFirst()
                .ifPresent(this::copy);
    }

    private void copy(ExceptionHandlerExceptionResolver spring) {
        advice = spring.getExceptionHandlerAdviceCache();
        setContentNegotiationManager(spring.getContentNegotiationManager());
        if (spring.getArgumentResolvers() != null && spring.getReturnValueHandlers() != null) {
            setArgumentResolvers(spring.getArgumentResolvers().getResolvers());
            setReturnValueHandlers(spring.getReturnValueHandlers().getHandlers());
        }
    }

    @Override
    protected @Nullable ServletInvocableHandlerMethod getExceptionHandlerMethod(
            @Nullable HandlerMethod handler, Exception refusal, ServletWebRequest request) {
        return candidates(handler, refusal, request)
                .filter(found -> found.takes(refusal, IdempotencyException.class::isAssignableFrom))
                .findFirst()
                .map(found -> new ServletInvocableHandlerMethod(
                        found.bean().get(), found.mapping().getHandlerMethod()))
                .orElse(null);
    }

    /** What kind of handler Spring is going to choose for the exception. */
    Ending.Handler kindOf(HttpServletRequest request, @Nullable Object handler, Exception exception) {
        return candidates(
                        handler instanceof HandlerMethod method ? method : null,
                        exception,
                        new ServletWebRequest(request))
                .findFirst()
                .map(found -> found.takes(exception, type -> !CATCH_ALL.contains(type))
                        ? Ending.Handler.SPECIFIC
                        : Ending.Handler.CATCH_ALL)
                .orElse(Ending.Handler.NONE);
    }

    private record Found(Supplier<Object> bean, ExceptionHandlerMappingInfo mapping) {

        /** Whether it names the exception, or a cause of it, by such a type. */
        boolean takes(Exception exception, Predicate<Class<?>> such) {
            return Stream.<Throwable>iterate(exception, Objects::nonNull, Throwable::getCause)
                    .limit(32)
                    .anyMatch(cause -> mapping.getExceptionTypes().stream()
                            .anyMatch(type -> type.isInstance(cause) && such.test(type)));
        }
    }

    /** In Spring's order: the controller's own, then each advice's. */
    private Stream<Found> candidates(@Nullable HandlerMethod handler, Exception exception, ServletWebRequest request) {
        List<MediaType> accepted = accepted(request);
        Class<?> controller = handler == null ? null : handler.getBeanType();
        Stream<Found> own = Stream.ofNullable(handler)
                .flatMap(method -> find(
                        method::getBean,
                        controllers.computeIfAbsent(method.getBeanType(), ExceptionHandlerMethodResolver::new),
                        exception,
                        accepted));
        return Stream.concat(
                own,
                advice.entrySet().stream()
                        .filter(entry -> entry.getKey().isApplicableToBeanType(controller))
                        .flatMap(entry -> find(entry.getKey()::resolveBean, entry.getValue(), exception, accepted)));
    }

    private static Stream<Found> find(
            Supplier<Object> bean,
            ExceptionHandlerMethodResolver handlers,
            Exception exception,
            List<MediaType> accepted) {
        return accepted.stream()
                .flatMap(mediaType -> Stream.ofNullable(handlers.resolveExceptionMapping(exception, mediaType)))
                .map(mapping -> new Found(bean, mapping));
    }

    private List<MediaType> accepted(ServletWebRequest request) {
        try {
            return getContentNegotiationManager().resolveMediaTypes(request);
        } catch (HttpMediaTypeNotAcceptableException e) {
            return List.of(MediaType.ALL);
        }
    }
}

package io.idem.internal.servlet;

import io.idem.IdempotencyException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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

/** Calls the application's {@code @ExceptionHandler} for a refusal, but only one that names a refusal's type. */
final class RefusalHandlers extends ExceptionHandlerExceptionResolver {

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
        List<MediaType> accepted = accepted(request);
        Class<?> controller = handler == null ? null : handler.getBeanType();
        if (handler != null) {
            Method own = find(
                    controllers.computeIfAbsent(handler.getBeanType(), ExceptionHandlerMethodResolver::new),
                    refusal,
                    accepted);
            if (own != null) {
                return new ServletInvocableHandlerMethod(handler.getBean(), own);
            }
        }
        for (Map.Entry<ControllerAdviceBean, ExceptionHandlerMethodResolver> entry : advice.entrySet()) {
            Method shared = entry.getKey().isApplicableToBeanType(controller)
                    ? find(entry.getValue(), refusal, accepted)
                    : null;
            if (shared != null) {
                return new ServletInvocableHandlerMethod(entry.getKey().resolveBean(), shared);
            }
        }
        return null;
    }

    private static @Nullable Method find(
            ExceptionHandlerMethodResolver handlers, Exception refusal, List<MediaType> accepted) {
        for (MediaType mediaType : accepted) {
            ExceptionHandlerMappingInfo mapping = handlers.resolveExceptionMapping(refusal, mediaType);
            if (mapping != null
                    && mapping.getExceptionTypes().stream()
                            .anyMatch(type ->
                                    IdempotencyException.class.isAssignableFrom(type) && type.isInstance(refusal))) {
                return mapping.getHandlerMethod();
            }
        }
        return null;
    }

    private List<MediaType> accepted(ServletWebRequest request) {
        try {
            return getContentNegotiationManager().resolveMediaTypes(request);
        } catch (HttpMediaTypeNotAcceptableException e) {
            return List.of(MediaType.ALL);
        }
    }
}

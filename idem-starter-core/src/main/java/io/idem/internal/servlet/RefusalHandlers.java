package io.idem.internal.servlet;

import io.idem.internal.http.ExceptionHandlers;
import io.idem.internal.rules.Ending;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.web.HttpMediaTypeNotAcceptableException;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;

/** Calls the application's {@code @ExceptionHandler} for a refusal, but only a handler that names a refusal's type. */
final class RefusalHandlers extends ExceptionHandlerExceptionResolver {

    private ExceptionHandlers handlers = new ExceptionHandlers(Map.of());

    /** Copies the converters and the advice from Spring's own resolver, so that the application's settings apply. */
    RefusalHandlers(ApplicationContext context) {
        context.getBeanProvider(HandlerExceptionResolverComposite.class).stream()
                .flatMap(composite -> composite.getExceptionResolvers().stream())
                .filter(ExceptionHandlerExceptionResolver.class::isInstance)
                .map(ExceptionHandlerExceptionResolver.class::cast)
                .findFirst()
                .ifPresent(this::copy);
    }

    private void copy(ExceptionHandlerExceptionResolver spring) {
        handlers = new ExceptionHandlers(spring.getExceptionHandlerAdviceCache());
        setContentNegotiationManager(spring.getContentNegotiationManager());
        if (spring.getArgumentResolvers() != null && spring.getReturnValueHandlers() != null) {
            setArgumentResolvers(spring.getArgumentResolvers().getResolvers());
            setReturnValueHandlers(spring.getReturnValueHandlers().getHandlers());
        }
    }

    @Override
    protected @Nullable ServletInvocableHandlerMethod getExceptionHandlerMethod(
            @Nullable HandlerMethod handler, Exception refusal, ServletWebRequest request) {
        return handlers.forRefusal(handler, refusal, accepted(request))
                .map(ServletInvocableHandlerMethod::new)
                .orElse(null);
    }

    /** Returns the kind of exception handler that Spring is going to choose for the exception. */
    Ending.Handler kindOf(HttpServletRequest request, @Nullable Object handler, Exception exception) {
        return handlers.kindOf(
                handler instanceof HandlerMethod method ? method : null,
                exception,
                accepted(new ServletWebRequest(request)));
    }

    private List<MediaType> accepted(ServletWebRequest request) {
        try {
            return getContentNegotiationManager().resolveMediaTypes(request);
        } catch (HttpMediaTypeNotAcceptableException e) {
            return List.of(MediaType.ALL);
        }
    }
}

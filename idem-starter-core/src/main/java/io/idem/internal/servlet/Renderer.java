package io.idem.internal.servlet;

import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.OutputStream;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.method.support.HandlerMethodReturnValueHandlerComposite;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

/**
 * Renders a handler's return value while its transaction is still open, with Spring MVC's own return value handlers.
 * This class is also the first of those handlers, and in that role keeps Spring from rendering the value again.
 */
public final class Renderer implements HandlerMethodReturnValueHandler {

    private final HandlerMethodReturnValueHandlerComposite handlers = new HandlerMethodReturnValueHandlerComposite();

    public void installIn(RequestMappingHandlerAdapter adapter) {
        List<HandlerMethodReturnValueHandler> all =
                new ArrayList<>(Objects.requireNonNull(adapter.getReturnValueHandlers()));
        if (handlers.getHandlers().isEmpty()) {
            handlers.addHandlers(all);
        }
        all.add(0, this);
        adapter.setReturnValueHandlers(all);
    }

    /**
     * Returns false, with nothing written, if the value names a view. A view needs the model, so Spring renders it
     * later.
     */
    boolean render(
            HandlerMethod handler, @Nullable Object value, HttpServletRequest request, HttpServletResponse response)
            throws Exception {
        ModelAndViewContainer container = new ModelAndViewContainer();
        for (Class<?> parameter : handler.getMethod().getParameterTypes()) {
            if (RedirectAttributes.class.isAssignableFrom(parameter)) {
                return false;
            }
            // A handler with such an argument writes its own response. Spring's argument resolver notes the same.
            if (ServletResponse.class.isAssignableFrom(parameter)
                    || OutputStream.class.isAssignableFrom(parameter)
                    || Writer.class.isAssignableFrom(parameter)) {
                container.setRequestHandled(true);
            }
        }
        ServletInvocableHandlerMethod returned = new ServletInvocableHandlerMethod(handler) {
            @Override
            public @Nullable Object invokeForRequest(
                    NativeWebRequest webRequest, @Nullable ModelAndViewContainer unused, Object... arguments) {
                return value;
            }
        };
        returned.setHandlerMethodReturnValueHandlers(handlers);
        returned.invokeAndHandle(new ServletWebRequest(request, response), container);
        return container.isRequestHandled();
    }

    @Override
    public boolean supportsReturnType(MethodParameter returnType) {
        ServletCall call = Exchange.callOf(Exchange.current());
        return call != null && call.state.isAnswered();
    }

    @Override
    public void handleReturnValue(
            @Nullable Object value, MethodParameter type, ModelAndViewContainer container, NativeWebRequest request)
            throws Exception {
        container.setRequestHandled(true);
        Objects.requireNonNull(Exchange.callOf(Exchange.current())).confirmAnswer();
    }
}

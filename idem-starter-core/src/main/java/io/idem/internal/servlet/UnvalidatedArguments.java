package io.idem.internal.servlet;

import java.io.OutputStream;
import java.io.Writer;
import java.lang.reflect.Array;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.TypeMismatchException;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.MethodParameter;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.validation.BindException;
import org.springframework.validation.Errors;
import org.springframework.validation.method.MethodValidationResult;
import org.springframework.web.HttpSessionRequiredException;
import org.springframework.web.bind.MethodArgumentNotValidException;
import org.springframework.web.bind.MissingRequestValueException;
import org.springframework.web.bind.support.WebBindingInitializer;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.support.HandlerMethodArgumentResolverComposite;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.ServletRequestDataBinderFactory;

/**
 * A handler's arguments, bound without validation, and with null or zero for each argument that cannot be bound. They
 * are only for advice to look at during a replay: the handler never runs with them.
 *
 * @param complete whether every argument is what the first call got
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record UnvalidatedArguments(@Nullable Object[] values, boolean complete) {

    /**
     * Returns whether the failure is about the request's content. A missing header, cookie or attribute does not count,
     * nor does a resolver's own exception, because those may mean that the caller is not authorized.
     */
    static boolean isAboutContent(Exception failure) {
        return failure instanceof BindException
                || failure instanceof MethodValidationResult
                || failure instanceof TypeMismatchException
                || failure instanceof HttpMessageNotReadableException
                || (failure instanceof MissingRequestValueException missing && missing.isMissingAfterConversion())
                || lacksSessionModelAttribute(failure);
    }

    /**
     * Returns whether one of the controller's {@code @SessionAttributes} has gone. Spring does not always use a special
     * exception type for that, so the message is checked too.
     */
    static boolean lacksSessionModelAttribute(Exception failure) {
        return failure instanceof HttpSessionRequiredException
                || (failure instanceof IllegalStateException
                        && String.valueOf(failure.getMessage()).startsWith("Expected session attribute"));
    }

    /** Returns null if a resolver rejects the request for any reason but its content. */
    static @Nullable UnvalidatedArguments of(
            Exchange exchange, RequestMappingHandlerAdapter adapter, Exception failure) {
        var resolvers = new HandlerMethodArgumentResolverComposite().addResolvers(adapter.getArgumentResolvers());
        WebBindingInitializer usual = adapter.getWebBindingInitializer();
        WebDataBinderFactory binders = new ServletRequestDataBinderFactory(List.of(), binder -> {
            if (usual != null) {
                usual.initBinder(binder);
            }
            binder.replaceValidators();
        });
        NativeWebRequest request = new ServletWebRequest(exchange.parts.request(), exchange.parts.response());
        exchange.parts.kept().rewind();

        MethodParameter[] parameters = exchange.handler.getMethodParameters();
        @Nullable Object[] values = new Object[parameters.length];
        boolean complete = !lacksSessionModelAttribute(failure);
        for (int i = 0; i < parameters.length; i++) {
            Class<?> type = parameters[i].getParameterType();
            values[i] = Array.get(Array.newInstance(type, 1), 0);
            try {
                if (failure instanceof MethodArgumentNotValidException invalid
                        && invalid.getParameter().getParameterIndex() == i
                        && type.isInstance(invalid.getTarget())) {
                    // The body is not kept if the fingerprint leaves it out, so the object already bound is used.
                    values[i] = invalid.getTarget();
                } else if (Stream.of(Errors.class, OutputStream.class, Writer.class)
                        .noneMatch(each -> each.isAssignableFrom(type))) {
                    parameters[i].initParameterNameDiscovery(new DefaultParameterNameDiscoverer());
                    values[i] = resolvers.resolveArgument(parameters[i], new ModelAndViewContainer(), request, binders);
                }
            } catch (Exception e) {
                if (!isAboutContent(e)) {
                    return null;
                }
                complete = false;
            }
        }
        return new UnvalidatedArguments(values, complete);
    }
}

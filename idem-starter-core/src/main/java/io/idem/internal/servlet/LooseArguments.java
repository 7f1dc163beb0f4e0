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
 * A handler's arguments without validation, and with nothing in place of those that cannot be had. No method runs with them.
 *
 * @param complete whether each is what the first call got
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record LooseArguments(@Nullable Object[] values, boolean complete) {

    /** Not a missing header, cookie or attribute, nor a resolver's own exception: those may say that the caller has no right. */
    static boolean isAboutTheRequest(Exception failure) {
        return failure instanceof BindException
                || failure instanceof MethodValidationResult
                || failure instanceof TypeMismatchException
                || failure instanceof HttpMessageNotReadableException
                || (failure instanceof MissingRequestValueException missing && missing.isMissingAfterConversion())
                || lacksDraft(failure);
    }

    /** One of the controller's {@code @SessionAttributes} has gone. Spring has no type for that. */
    static boolean lacksDraft(Exception failure) {
        return failure instanceof HttpSessionRequiredException
                || (failure instanceof IllegalStateException
                        && String.valueOf(failure.getMessage()).startsWith("Expected session attribute"));
    }

    /** Null if a resolver turns the request down for another reason. */
    static @Nullable LooseArguments of(Exchange exchange, RequestMappingHandlerAdapter adapter, Exception failure) {
        var resolvers = new HandlerMethodArgumentResolverComposite().addResolvers(adapter.getArgumentResolvers());
        WebBindingInitializer usual = adapter.getWebBindingInitializer();
        WebDataBinderFactory binders = new ServletRequestDataBinderFactory(List.of(), binder -> {
            if (usual != null) {
                usual.initBinder(binder);
            }
            binder.replaceValidators();
        });
        NativeWebRequest request = new ServletWebRequest(exchange.ends.request(), exchange.ends.response());
        exchange.ends.kept().rewind();

        MethodParameter[] parameters = exchange.handler.getMethodParameters();
        @Nullable Object[] values = new Object[parameters.length];
        boolean complete = !lacksDraft(failure);
        for (int i = 0; i < parameters.length; i++) {
            Class<?> type = parameters[i].getParameterType();
            values[i] = Array.get(Array.newInstance(type, 1), 0);
            try {
                if (failure instanceof MethodArgumentNotValidException invalid
                        && invalid.getParameter().getParameterIndex() == i
                        && type.isInstance(invalid.getTarget())) {
                    // A body that the fingerprint leaves out cannot be read again.
                    values[i] = invalid.getTarget();
                } else if (Stream.of(Errors.class, OutputStream.class, Writer.class)
                        .noneMatch(each -> each.isAssignableFrom(type))) {
                    parameters[i].initParameterNameDiscovery(new DefaultParameterNameDiscoverer());
                    values[i] = resolvers.resolveArgument(parameters[i], new ModelAndViewContainer(), request, binders);
                }
            } catch (Exception e) {
                if (!isAboutTheRequest(e)) {
                    return null;
                }
                complete = false;
            }
        }
        return new LooseArguments(values, complete);
    }
}

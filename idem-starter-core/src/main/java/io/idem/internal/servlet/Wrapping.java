package io.idem.internal.servlet;

import io.idem.internal.http.Forms;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.util.ContentCachingRequestWrapper;

/**
 * Where idem's wrapper goes. Code often tests for its own wrapper ({@code if (request instanceof BodyWrapper)
 * checkSignature(...)}), so the application's stays outermost wherever the body can still be read twice.
 *
 * @param passedOn the request for the rest of the chain
 */
record Wrapping(GuardedRequest kept, HttpServletRequest passedOn) {

    static final String ATTRIBUTE = Wrapping.class.getName();

    private static final ClassValue<Boolean> SERVES_OWN_BODY = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> wrapper) {
            Class<?> declaring = ClassUtils.getMethod(wrapper, "getInputStream").getDeclaringClass();
            return declaring != ServletRequestWrapper.class && declaring != ContentCachingRequestWrapper.class;
        }
    };

    static Wrapping of(HttpServletRequest request) throws IOException {
        if (!(request instanceof HttpServletRequestWrapper outermost)
                || request.getDispatcherType() != DispatcherType.REQUEST) {
            return around(request);
        }
        if (!SERVES_OWN_BODY.get(outermost.getClass()) || Forms.isMultipart(request.getContentType())) {
            return beneath(outermost);
        }
        if (ServletForms.isForm(request)) {
            // Looking at a form's stream would keep the container from parsing it.
            return around(request);
        }
        if (!hasBeenRead(outermost.getRequest())) {
            return beneathOwnBody(outermost);
        }
        ServletInputStream first = outermost.getInputStream();
        boolean servesItAnew = outermost.getInputStream() != first;
        return servesItAnew ? new Wrapping(new GuardedRequest(request), request) : around(request);
    }

    private static Wrapping around(HttpServletRequest request) {
        GuardedRequest kept = new GuardedRequest(request);
        return new Wrapping(kept, kept);
    }

    private static Wrapping beneath(HttpServletRequestWrapper outermost) {
        GuardedRequest kept = new GuardedRequest((HttpServletRequest) outermost.getRequest());
        outermost.setRequest(kept);
        return new Wrapping(kept, outermost);
    }

    /**
     * Many wrappers read from their own reference to the request, and so would go past idem's wrapper, which would then
     * take every body for an empty one. Such a reference is moved as the inherited one is.
     */
    private static Wrapping beneathOwnBody(HttpServletRequestWrapper outermost) {
        List<Field> references = new ArrayList<>();
        ReflectionUtils.doWithFields(
                outermost.getClass(),
                field -> {
                    Object value = field.get(outermost);
                    if (value == outermost.getRequest() || value instanceof InputStream) {
                        references.add(field);
                    }
                },
                field -> field.getDeclaringClass() != ServletRequestWrapper.class
                        && !Modifier.isStatic(field.getModifiers())
                        && field.trySetAccessible());
        for (Field field : references) {
            if (!ServletRequest.class.isAssignableFrom(field.getType())
                    || !field.getType().isAssignableFrom(GuardedRequest.class)) {
                return around(outermost);
            }
        }
        Wrapping wrapping = beneath(outermost);
        references.forEach(field -> ReflectionUtils.setField(field, outermost, wrapping.kept));
        return wrapping;
    }

    private static boolean hasBeenRead(ServletRequest request) throws IOException {
        try {
            return request.getInputStream().isFinished();
        } catch (IllegalStateException throughItsReader) {
            return true;
        }
    }
}

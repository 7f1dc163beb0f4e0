package io.idem.internal.servlet;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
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
        if (!SERVES_OWN_BODY.get(outermost.getClass())
                || StringUtils.startsWithIgnoreCase(request.getContentType(), "multipart/")) {
            return beneath(outermost);
        }
        if (ServletForms.isForm(request)) {
            // Looking at a form's stream would keep the container from parsing it.
            return around(request);
        }
        if (!hasBeenRead(outermost.getRequest())) {
            return beneath(outermost);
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

    private static boolean hasBeenRead(ServletRequest request) throws IOException {
        try {
            return request.getInputStream().isFinished();
        } catch (IllegalStateException throughItsReader) {
            return true;
        }
    }
}

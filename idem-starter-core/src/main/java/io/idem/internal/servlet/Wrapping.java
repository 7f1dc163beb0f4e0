package io.idem.internal.servlet;

import io.idem.IdempotencySetupException;
import io.idem.internal.http.Forms;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import org.springframework.util.ClassUtils;
import org.springframework.web.util.ContentCachingRequestWrapper;

/**
 * Decides where idem's request wrapper goes among the application's wrappers. Applications often test for their own
 * wrapper, as in {@code if (request instanceof BodyWrapper) checkSignature(...)}, and would skip the check if idem's
 * wrapper hid theirs. So the application's wrapper stays outermost wherever the body can still be read twice. The only
 * change that idem makes to a wrapper is through the servlet API's {@link ServletRequestWrapper#setRequest}.
 *
 * @param kept idem's wrapper, which keeps the body
 * @param passedOn the request for the rest of the filter chain
 */
record Wrapping(GuardedRequest kept, HttpServletRequest passedOn) {

    static final String ATTRIBUTE = Wrapping.class.getName();

    /** For each class of wrapper, the class whose {@code getInputStream} it uses. */
    private static final ClassValue<Class<?>> BODY_SERVED_BY = new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> wrapper) {
            return ClassUtils.getMethod(wrapper, "getInputStream").getDeclaringClass();
        }
    };

    static Wrapping of(HttpServletRequest request) throws IOException {
        if (!(request instanceof HttpServletRequestWrapper outermost)
                || request.getDispatcherType() != DispatcherType.REQUEST) {
            return around(request);
        }
        if (!servesOwnBody(outermost) || Forms.isMultipart(request.getContentType())) {
            return new Wrapping(insertBeneath(outermost), outermost);
        }
        if (ServletForms.isForm(request)) {
            // Asking for a form's stream would keep the container from parsing the form.
            return around(request);
        }
        return hasBeenRead(outermost.getRequest()) ? afterBodyWasRead(outermost) : beforeBodyIsRead(outermost);
    }

    /** The wrapper has a copy of the body. If every reader gets a new stream, idem can be just another reader. */
    private static Wrapping afterBodyWasRead(HttpServletRequestWrapper outermost) throws IOException {
        ServletInputStream first = outermost.getInputStream();
        boolean servesBodyAgain = outermost.getInputStream() != first;
        return servesBodyAgain ? new Wrapping(new GuardedRequest(outermost), outermost) : around(outermost);
    }

    /**
     * The wrapper will read the body later, and must then read through idem's wrapper. A wrapper that read past idem's
     * would make every body look empty, and so make all requests look alike.
     */
    private static Wrapping beforeBodyIsRead(HttpServletRequestWrapper outermost) {
        WrapperFields fields = WrapperFields.of(outermost);
        if (fields.holdStream()) {
            return around(outermost);
        }
        if (!fields.holdWrappedRequest()) {
            return new Wrapping(insertBeneath(outermost), outermost);
        }
        // The wrapper's own reference does not follow setRequest, so idem's wrapper has to go one level deeper.
        if (outermost.getRequest() instanceof HttpServletRequestWrapper next && passesBodyThrough(next)) {
            return new Wrapping(insertBeneath(next), outermost);
        }
        if (!fields.mayHoldCopyOfBody()) {
            // Such a wrapper serves the body only once, so only idem's wrapper can serve it again.
            return around(outermost);
        }
        throw new IdempotencySetupException(
                outermost.getClass().getName() + " keeps its own reference to the request that it wraps, so idem cannot"
                        + " read the body without hiding that wrapper from your code.",
                "Remove that reference, and use getRequest() or super.getInputStream() in its place. Or read the body"
                        + " in the wrapper's constructor.");
    }

    private static Wrapping around(HttpServletRequest request) {
        GuardedRequest kept = new GuardedRequest(request);
        return new Wrapping(kept, kept);
    }

    private static GuardedRequest insertBeneath(HttpServletRequestWrapper wrapper) {
        GuardedRequest kept = new GuardedRequest((HttpServletRequest) wrapper.getRequest());
        wrapper.setRequest(kept);
        return kept;
    }

    private static boolean passesBodyThrough(HttpServletRequestWrapper wrapper) {
        return BODY_SERVED_BY.get(wrapper.getClass()) == ServletRequestWrapper.class;
    }

    /** Spring's caching wrapper does not count: it only notes what others read from the wrapped request. */
    private static boolean servesOwnBody(HttpServletRequestWrapper wrapper) {
        return !passesBodyThrough(wrapper)
                && BODY_SERVED_BY.get(wrapper.getClass()) != ContentCachingRequestWrapper.class;
    }

    private static boolean hasBeenRead(ServletRequest request) throws IOException {
        try {
            return request.getInputStream().isFinished();
        } catch (IllegalStateException readThroughReader) {
            return true;
        }
    }
}

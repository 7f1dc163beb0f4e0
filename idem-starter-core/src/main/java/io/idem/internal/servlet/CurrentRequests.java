package io.idem.internal.servlet;

import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import io.idem.spi.Bytes;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The request on this thread, as guarded methods see it. */
public record CurrentRequests(HandlerTerms handlers) implements HttpCall.Source {

    private static final String CALLED = CurrentRequests.class.getName() + ".called.";
    private static final String RAN = CurrentRequests.class.getName() + ".ran.";

    @Override
    public @Nullable HttpCall dispatchedTo(Guard guard) {
        Exchange exchange = Exchange.current();
        return exchange != null && exchange.guard == guard ? exchange : null;
    }

    @Override
    public HttpCall.@Nullable Surrounding surrounding() {
        return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes
                ? new AroundService(attributes.getRequest(), attributes.getResponse(), handlers.header())
                : null;
    }

    private record AroundService(
            HttpServletRequest request, @Nullable HttpServletResponse response, String header)
            implements HttpCall.Surrounding {

        @Override
        public @Nullable String clientKey() {
            return Forms.clientKey(request, header);
        }

        @Override
        public void begin(String operation, Bytes fingerprint) {
            Object earlier = request.getAttribute(CALLED + operation);
            if (earlier != null && !earlier.equals(fingerprint)) {
                throw new IllegalStateException(
                        "'" + operation + "' was called twice in one request, with other arguments, and the"
                                + " request's key can stand for only one call. Set 'key' in its @Idempotent, to what tells the calls apart.");
            }
            request.setAttribute(CALLED + operation, fingerprint);
        }

        @Override
        public void answered(String operation, boolean replayed) {
            if (!replayed) {
                request.setAttribute(RAN + operation, true);
            } else if (response != null
                    && request.getAttribute(RAN + operation) == null
                    && Exchange.current() == null) {
                // A handler with a guard of its own is running for the first time.
                ClientHeaders.markReplayed(request, response);
            }
        }
    }
}

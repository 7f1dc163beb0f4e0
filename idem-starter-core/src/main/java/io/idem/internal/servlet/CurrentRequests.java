package io.idem.internal.servlet;

import io.idem.internal.http.ClientHeader;
import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.http.AroundService;
import io.idem.internal.http.HandlerTerms;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The request on this thread, as guarded methods see it. */
public record CurrentRequests(HandlerTerms handlers) implements HttpCall.Source {

    @Override
    public @Nullable HttpCall dispatchedTo(Guard guard) {
        Exchange exchange = Exchange.current();
        return exchange != null && exchange.guard == guard ? exchange : null;
    }

    @Override
    public HttpCall.@Nullable Surrounding surrounding() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes)) {
            return null;
        }
        HttpServletRequest request = attributes.getRequest();
        HttpServletResponse response = attributes.getResponse();
        String header = handlers.header();
        return new AroundService(
                header,
                () -> ServletForms.clientKey(request, header),
                request::getAttribute,
                request::setAttribute,
                () -> {
                    // A handler with a guard of its own is running for the first time.
                    if (response != null && Exchange.of(request) == null) {
                        ClientHeaders.set(ClientHeader.REPLAYED, request, response);
                    }
                });
    }
}

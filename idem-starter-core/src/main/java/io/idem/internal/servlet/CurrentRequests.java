package io.idem.internal.servlet;

import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.http.ClientHeader;
import io.idem.internal.http.HandlerTerms;
import io.idem.internal.http.SurroundingRequest;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Gives guarded methods the servlet request that this thread is serving. */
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
        return new SurroundingRequest(
                header,
                () -> ServletForms.clientKey(request, header),
                request::getAttribute,
                request::setAttribute,
                () -> {
                    // If the handler is guarded itself, it is running for the first time, so its response is no replay.
                    if (response != null && Exchange.of(request) == null) {
                        ClientHeaders.set(ClientHeader.REPLAYED, request, response);
                    }
                });
    }
}

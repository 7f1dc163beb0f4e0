package io.idem.internal.servlet;

import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall.Terms;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.http.Forms;
import io.idem.internal.http.GuardedRoutes;
import io.idem.internal.http.HandlerTerms;
import io.idem.internal.http.Limits;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.util.UrlPathHelper;
import org.springframework.web.util.WebUtils;

/** Opens an {@link Exchange} when Spring has chosen a guarded handler. That activates the filter's wrappers. */
public record ExchangeStarter(
        HandlerTerms handlers, GuardedRoutes routes, Limits limits, StoredValues values, Renderer renderer)
        implements HandlerInterceptor {

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object chosen) {
        if (!(chosen instanceof HandlerMethod handler)) {
            return true;
        }
        Guard guard = handlers.guardOf(handler);
        DispatcherType dispatch = request.getDispatcherType();
        if ((guard == null && handlers.rules().isEmpty())
                || (dispatch != DispatcherType.REQUEST && dispatch != DispatcherType.FORWARD)) {
            return true;
        }
        String path = handlers.rules().isEmpty() ? "" : UrlPathHelper.rawPathInstance.getPathWithinApplication(request);
        Terms terms = handlers.of(handler, guard, request.getMethod(), path);
        if (guard == null || terms == null || runsUnguarded(guard, terms, request)) {
            return true;
        }
        GuardedRequest kept =
                request.getAttribute(Wrapping.ATTRIBUTE) instanceof Wrapping wrapping ? wrapping.kept() : null;
        HeldResponse held = WebUtils.getNativeResponse(response, HeldResponse.class);
        if (kept == null || held == null) {
            throw new IllegalStateException(handler + " is guarded, but this request has not passed idem's servlet"
                    + " filter. With MockMvc, use @AutoConfigureMockMvc and leave its filters on.");
        }
        new Exchange(this, new Exchange.Parts(request, response, kept, held), handler, guard, terms).open();
        return true;
    }

    /** A request that need not have a key, and has none, is spared the buffers and their limits. */
    private boolean runsUnguarded(Guard guard, Terms terms, HttpServletRequest request) {
        return guard.letsKeylessPass(terms) && request.getHeader(terms.header()) == null && !mayHaveKeyField(request);
    }

    /**
     * Guesses from the content type for a form. Asking for a field now would take the form's bytes away from a handler
     * that reads them.
     */
    private boolean mayHaveKeyField(HttpServletRequest request) {
        return (ServletForms.isForm(request) && request.getContentLengthLong() <= limits.requestBytes())
                || request.getParameter(Forms.KEY_FIELD) != null;
    }
}

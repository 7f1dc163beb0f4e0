package io.idem.internal.servlet;

import io.idem.internal.aop.HttpCall;
import io.idem.spi.Bytes;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.springframework.web.util.UrlPathHelper;

/** A request as it would be, had it come to its handler by this route. */
record RequestOnRoute(Exchange.Ends ends, Route route, Route own) implements HttpCall.Way {

    /** The request's own route is first. */
    static List<RequestOnRoute> all(Exchange.Ends ends, Collection<Route> routes) {
        Route own = Route.of(ends.request());
        List<RequestOnRoute> all = new ArrayList<>(List.of(new RequestOnRoute(ends, own, own)));
        routes.stream()
                .filter(route -> !route.equals(own))
                .forEach(route -> all.add(new RequestOnRoute(ends, route, own)));
        return all;
    }

    @Override
    public String name() {
        return route.name();
    }

    Bytes asItCame() {
        return fingerprint(own.method(), path(), Forms.isPostedForm(ends.kept()));
    }

    /** A GET has in its query what a POST may have in a form. */
    @Override
    public List<Bytes> fingerprints() {
        String path = route.pathLike(path(), own);
        if (path == null) {
            return List.of(asItCame());
        }
        boolean form = Forms.isPostedForm(ends.kept());
        boolean post = route.method().equals("POST");
        boolean likelyForm = route.method().equals(own.method()) ? form : post;
        try {
            List<Boolean> forms = !RequestFingerprint.hasOnlyParameters(ends.kept(), ends.request())
                    ? List.of(form)
                    : post ? List.of(likelyForm, !likelyForm) : List.of(false);
            return forms.stream()
                    .map(asForm -> fingerprint(route.method(), path, asForm))
                    .toList();
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    private String path() {
        return UrlPathHelper.rawPathInstance.getPathWithinApplication(ends.request());
    }

    private Bytes fingerprint(String method, String path, boolean asForm) {
        try {
            return RequestFingerprint.of(ends.kept(), ends.request(), method, path, asForm);
        } catch (IOException | ServletException e) {
            throw unreadable(e);
        }
    }

    private static UncheckedIOException unreadable(Exception cause) {
        return new UncheckedIOException("The request's body could not be read", new IOException(cause));
    }
}

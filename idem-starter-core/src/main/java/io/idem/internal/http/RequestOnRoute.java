package io.idem.internal.http;

import io.idem.internal.aop.HttpCall;
import io.idem.spi.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * A request as it would look if it had reached its handler by another of the handler's routes. A retry may come by a
 * different route than the first call, and must still be recognized.
 *
 * @param route the route to assume
 * @param own the route by which the request really came
 */
public record RequestOnRoute(ReceivedRequest request, Route route, Route own) implements HttpCall.Way {

    /** Returns the request on each of the handler's routes, beginning with the route by which it came. */
    public static List<RequestOnRoute> all(ReceivedRequest request, Collection<Route> routes) {
        Route own = request.route();
        List<RequestOnRoute> all = new ArrayList<>(routes.size());
        all.add(new RequestOnRoute(request, own, own));
        for (Route route : routes) {
            if (!route.equals(own)) {
                all.add(new RequestOnRoute(request, route, own));
            }
        }
        return all;
    }

    @Override
    public String name() {
        return route.name();
    }

    public Bytes fingerprintAsReceived() {
        return fingerprint(own.method(), request.path(), request.isPostedForm());
    }

    /** Allows for parameters that move between routes: a GET has in its query what a POST may have in a form. */
    @Override
    public List<Bytes> fingerprints() {
        String path = route.equivalentPath(request.path(), own);
        if (path == null) {
            return List.of(fingerprintAsReceived());
        }
        boolean form = request.isPostedForm();
        boolean post = route.method().equals("POST");
        boolean likelyForm = route.method().equals(own.method()) ? form : post;
        try {
            List<Boolean> forms = !RequestFingerprint.hasOnlyParameters(request)
                    ? List.of(form)
                    : post ? List.of(likelyForm, !likelyForm) : List.of(false);
            return forms.stream()
                    .map(asForm -> fingerprint(route.method(), path, asForm))
                    .toList();
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    private Bytes fingerprint(String method, String path, boolean asForm) {
        try {
            return RequestFingerprint.of(request, method, path, asForm);
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    private static UncheckedIOException unreadable(Exception cause) {
        return new UncheckedIOException("The request's body could not be read", new IOException(cause));
    }
}

package io.idem.internal.http;

import io.idem.internal.aop.HttpCall;
import io.idem.spi.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** A request as it would be, had it come to its handler by this route. */
public record RequestOnRoute(ReceivedRequest request, Route route, Route own) implements HttpCall.Way {

    /** The request's own route is first. */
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

    public Bytes asItCame() {
        return fingerprint(own.method(), request.path(), request.isPostedForm());
    }

    /** A GET has in its query what a POST may have in a form. */
    @Override
    public List<Bytes> fingerprints() {
        String path = route.pathLike(request.path(), own);
        if (path == null) {
            return List.of(asItCame());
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

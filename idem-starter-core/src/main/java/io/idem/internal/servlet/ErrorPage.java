package io.idem.internal.servlet;

import io.idem.internal.http.Closing;
import io.idem.internal.http.Head;
import io.idem.internal.http.Limits;
import io.idem.internal.http.StoredResponse;
import io.idem.spi.Bytes;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The page that the container renders after a {@code sendError}. The page is added to the record, so that a replay has
 * the same body as the first response.
 */
record ErrorPage(Head before, @Nullable Bytes checkedValue, CompletableFuture<Bytes> result) {

    private static final String ATTRIBUTE = ErrorPage.class.getName();

    /** Returns the result that includes the page. The future never completes if no page is rendered. */
    static CompletableFuture<Bytes> await(ServletRequest request, Head before, @Nullable Bytes checkedValue) {
        ErrorPage page = new ErrorPage(before, checkedValue, new CompletableFuture<>());
        request.setAttribute(ATTRIBUTE, page);
        return page.result;
    }

    /** Stops waiting for a page. The next page belongs to a later failure, and is not the call's response. */
    static void forget(ServletRequest request) {
        request.removeAttribute(ATTRIBUTE);
    }

    static void render(ServletRequest request, HttpServletResponse response, FilterChain chain, Limits limits)
            throws ServletException, IOException {
        if (!(request.getAttribute(ATTRIBUTE) instanceof ErrorPage awaited)) {
            chain.doFilter(request, response);
            return;
        }
        HeldResponse page = new HeldResponse(response);
        page.hold(limits);
        try {
            chain.doFilter(request, page);
            StoredResponse sent = page.toStored(awaited.before, awaited.checkedValue);
            Bytes bytes = sent == null || page.closing() != Closing.NONE ? null : sent.toBytes();
            if (bytes != null) {
                awaited.result.complete(bytes);
            }
        } finally {
            page.release();
        }
    }
}

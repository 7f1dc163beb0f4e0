package io.idem.internal.servlet;

import io.idem.IdempotencyException;
import io.idem.internal.http.Buffers;
import io.idem.internal.http.CallState;
import io.idem.internal.http.ClientHeader;
import io.idem.internal.http.Head;
import io.idem.internal.http.Rendering;
import io.idem.internal.http.ResponseReplay;
import io.idem.internal.rules.Ending;
import io.idem.internal.work.CaptureContext;
import io.idem.internal.work.Results;
import io.idem.spi.Bytes;
import java.io.IOException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One call of a guarded Spring MVC handler. It writes the response that the {@link CallState} asks for. */
final class ServletCall implements Results {

    final CallState state;
    final Exchange.Parts parts;
    final Renderer renderer;
    final Buffers buffers;

    /** The status and headers before the handler touched the response. */
    final Head before;

    ServletCall(CallState state, Exchange.Parts parts, Renderer renderer, Buffers buffers) {
        this.state = state;
        this.parts = parts;
        this.renderer = renderer;
        this.buffers = buffers;
        this.before = Heads.of(parts.held());
    }

    @Override
    public Capture capture(CaptureContext context, Predicate<@Nullable Object> reportsFailure) {
        ServletCapture next = new ServletCapture(this, context, reportsFailure);
        state.beginAttempt(next);
        return next;
    }

    @Override
    public @Nullable Object replay(@Nullable Bytes result) {
        ResponseReplay replay =
                ResponseReplay.of(result, state.values(), state.placement().postAuthorized());
        state.beginReplay(replay);
        return replay.returnValue();
    }

    /** Stands in for Spring's rendering of a return value that idem has dealt with already. */
    void confirmAnswer() throws Exception {
        Rendering rendering = state.rendering();
        if (rendering instanceof Rendering.Failed failed) {
            // ServletCapture catches only exceptions.
            throw (Exception) failed.failure();
        }
        if (rendering instanceof Rendering.Done done) {
            // Spring has applied @ResponseStatus a second time, over the status that was rendered.
            parts.held().setStatus(done.status());
        }
    }

    /** Notes that an exception is about to go to this kind of exception handler. */
    void failed(Ending.Handler handler) {
        state.failed(handler);
        ErrorPage.forget(parts.request());
    }

    /**
     * Writes the replay, if there is one, and settles the record. The request has come back to the filter.
     *
     * @param escaped the exception that no resolver has handled, if any
     */
    void finish(@Nullable Throwable escaped) throws IOException {
        try {
            ResponseReplay replay = state.replay();
            if (escaped != null) {
                failed(Ending.Handler.NONE);
            } else if (replay != null) {
                if (replay.response() != null) {
                    parts.held().replaceWith(replay.response());
                }
                ClientHeaders.set(ClientHeader.REPLAYED, parts.request(), parts.held());
            }
        } finally {
            state.end(escaped == null);
        }
        IdempotencyException refusal = state.refusalInPlaceOfAnswer();
        if (refusal != null && escaped != null) {
            // A filter further out could still turn the exception into a 403. This refusal it passes on, as a server
            // error.
            throw refusal;
        }
        if (refusal != null) {
            answerWith(refusal);
        }
    }

    private void answerWith(IdempotencyException refusal) throws IOException {
        state.dropAttempt();
        ClientHeader.retryAfter(refusal).ifPresent(header -> ClientHeaders.set(header, parts.request(), parts.held()));
        ProblemResolver.write(refusal, refusal.detail(parts.request().getLocale()), parts.held());
    }
}

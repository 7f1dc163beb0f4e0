package io.idem.internal.reactive;

import io.idem.internal.work.Results;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The capture of a reactive exchange. */
public interface RenderingCapture extends Results.Capture {

    /** Renders the value inside the call, where that is possible. */
    Mono<Void> render(@Nullable Object value);

    /**
     * Whether the handler may write or send where idem does not follow it.
     *
     * @param usually the answer for any other reactive method of the application
     */
    boolean mayActUnseen(boolean usually);

    /** Whether taking down the result only copies bytes in memory, so that an event loop may do it. */
    boolean onlyCopiesBytes();
}

package io.idem.internal.aop;

import io.idem.internal.blocking.Results;
import io.idem.spi.Bytes;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The HTTP request that a guarded handler is answering. */
public interface HttpCall {

    /** Finds the request on this thread, if it was dispatched to this guard's method. */
    @FunctionalInterface
    interface Source {
        @Nullable
        HttpCall dispatchedTo(Guard guard);
    }

    /** What the annotation, or the path rule in its place, asks of the client. */
    record Terms(String header, boolean required, @Nullable Duration retention) {}

    Terms terms();

    /** The operation's default name, such as {@code POST /accounts/{}/debit}. */
    String route();

    @Nullable
    String clientKey();

    Bytes fingerprint();

    /** The proxy is the one that idem's advice is in. */
    Results results(String operation, Placement placement, Object proxy);
}

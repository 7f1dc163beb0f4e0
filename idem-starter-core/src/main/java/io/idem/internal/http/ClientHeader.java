package io.idem.internal.http;

import io.idem.IdempotencyException;
import io.idem.internal.config.RefusalTexts;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** A response header with which idem tells a client what has happened to its request. */
public record ClientHeader(String name, String value) {

    public static final ClientHeader REPLAYED = new ClientHeader("Idempotent-Replayed", "true");

    /** Returns nothing if a retry would not help. */
    public static Optional<ClientHeader> retryAfter(IdempotencyException refusal) {
        return RefusalTexts.secondsToWait(refusal)
                .map(seconds -> new ClientHeader(HttpHeaders.RETRY_AFTER, seconds.toString()));
    }

    /**
     * Sets the header, and lets a script from another origin read it. Exposing a header admits no origin that the
     * application's CORS settings keep out.
     *
     * @param origin the request's {@code Origin} header
     */
    public void write(
            @Nullable String origin, BiConsumer<String, String> setHeader, BiConsumer<String, String> addHeader) {
        setHeader.accept(name, value);
        if (origin != null) {
            addHeader.accept(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, name);
        }
    }
}

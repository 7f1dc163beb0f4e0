package io.idem.internal.aop;

import io.idem.internal.key.Origin;
import io.idem.spi.Bytes;
import org.jspecify.annotations.Nullable;

/** Stands in for the HTTP request during the finisher's retry, so that a guarded service inside gets the client's key. */
record FinishersRequest(@Nullable String clientKey) implements HttpCall.Surrounding {

    /** Null unless the origin is the finisher's. */
    static @Nullable FinishersRequest of(@Nullable Origin origin) {
        return origin == null || origin.resent() == null
                ? null
                : new FinishersRequest(origin.resent().clientKey());
    }

    @Override
    public String header() {
        return "Idempotency-Key";
    }

    @Override
    public void begin(String operation, Bytes fingerprint) {}

    @Override
    public void answered(String operation, boolean replayed) {}
}

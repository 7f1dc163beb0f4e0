package io.idem.internal.http;

import io.idem.IdempotencyException.ResultNotKept;
import io.idem.spi.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a repeat.
 *
 * @param response the first call's response, or null if the record has only a value for Spring to render, as when an
 *     operator has settled the call
 * @param returnValue what the handler appears to return
 * @param hasRealValue whether {@code returnValue} is the first call's value, and not a placeholder
 */
public record ResponseReplay(
        @Nullable StoredResponse response, @Nullable Object returnValue, boolean hasRealValue) {

    public static ResponseReplay of(@Nullable Bytes result, HandlerValues values, boolean postAuthorized) {
        if (result == null) {
            throw new ResultNotKept();
        }
        StoredResponse unrendered = StoredResponse.from(result, StoredResponse.UNRENDERED);
        if (unrendered != null && unrendered.value() != null) {
            return new ResponseReplay(null, values.decode(unrendered.value(), unrendered.head()), true);
        }
        StoredResponse stored = StoredResponse.from(result, StoredResponse.RENDERED);
        if (stored == null) {
            return new ResponseReplay(null, values.decode(result, Head.empty(200)), true);
        }
        return postAuthorized && stored.value() != null
                ? new ResponseReplay(
                        stored,
                        values.decode(stored.value(), Head.empty(stored.head().status())),
                        true)
                : new ResponseReplay(stored, values.signature().standIn(), false);
    }
}

package io.idem.internal.observation;

import io.idem.internal.key.Identity;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hears of each call. No method may throw. */
public interface CallListener {

    /** One call, from before its key is read until it returns. */
    interface Span {

        Span NONE = (identity, ran, failure) -> {};

        /**
         * The call has returned or thrown.
         *
         * @param identity null if the call was refused before it had one
         * @param ran whether the method, or its {@code recover}, was called
         */
        void ended(@Nullable Identity identity, boolean ran, @Nullable Throwable failure);
    }

    Span started(String operation);

    static Span startAll(List<CallListener> listeners, String operation) {
        List<Span> spans =
                listeners.stream().map(listener -> listener.started(operation)).toList();
        return (identity, ran, failure) -> spans.forEach(span -> span.ended(identity, ran, failure));
    }
}

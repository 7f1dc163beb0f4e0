package io.idem.internal.observation;

import io.idem.internal.key.Identity;
import java.util.List;
import java.util.function.Function;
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

    /** For a call that ends on another thread. The parent is the observation in its subscriber's context, if any. */
    default Span startedDetached(String operation, @Nullable Object parent) {
        return started(operation);
    }

    static Span startAll(List<CallListener> listeners, String operation) {
        return all(listeners, listener -> listener.started(operation));
    }

    static Span startAllDetached(List<CallListener> listeners, String operation, @Nullable Object parent) {
        return all(listeners, listener -> listener.startedDetached(operation, parent));
    }

    private static Span all(List<CallListener> listeners, Function<CallListener, Span> start) {
        Span all = Span.NONE;
        for (CallListener listener : listeners) {
            Span earlier = all;
            Span next = start.apply(listener);
            all = earlier == Span.NONE
                    ? next
                    : (identity, ran, failure) -> {
                        earlier.ended(identity, ran, failure);
                        next.ended(identity, ran, failure);
                    };
        }
        return all;
    }
}

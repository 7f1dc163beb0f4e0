package io.idem.internal.key;

import java.security.Principal;
import org.jspecify.annotations.Nullable;

/** What the HTTP request on this thread says about its sender. */
public interface RequestFacts {

    @FunctionalInterface
    interface Source {
        @Nullable
        RequestFacts current();
    }

    @Nullable
    Principal principal();

    @Nullable
    String header(String name);

    String address();

    /** The sender as somebody without a name. */
    Caller unidentified();
}

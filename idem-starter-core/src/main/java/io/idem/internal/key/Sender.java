package io.idem.internal.key;

import java.security.Principal;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All that a caller is told by.
 *
 * @param resolved the name from the application's resolver, if it has one
 * @param header the value of {@code idem.caller.header}
 * @param unidentified the sender as somebody without a name; asked for only where it is needed
 */
public record Sender(
        @Nullable String resolved,
        @Nullable Principal principal,
        @Nullable String header,
        String address,
        Supplier<Caller> unidentified) {

    /** The same, with nothing left to be read from a request that may be over by then. */
    public Sender detached() {
        Caller known = unidentified.get();
        return new Sender(resolved, principal, header, address, () -> known);
    }
}

package io.idem.internal.key;

import io.idem.spi.Bytes;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The other forms in which the same call may have been recorded.
 *
 * @param fingerprints says whether another fingerprint is this request's too. It may be costly, and is asked only after
 *     the call's own has not matched
 * @param routes those of its handler, its own first
 * @param former its identity under release 0.1.0, where that differs
 */
public record Variants(
        Predicate<Bytes> fingerprints,
        List<Route> routes,
        @Nullable Identity former) {

    public static final Variants NONE = new Variants(other -> false, List.of(), null);

    /** The call as it would be, had it come by this route. */
    public record Route(String name, Bytes id, Supplier<Identity> identity) {}

    public boolean hasOtherIds() {
        return routes.size() > 1 || former != null;
    }
}

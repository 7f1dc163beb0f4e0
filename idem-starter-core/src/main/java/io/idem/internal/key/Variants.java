package io.idem.internal.key;

import io.idem.IdempotencyException;
import io.idem.IdempotencyException.CallerUnknown;
import io.idem.IdempotencyException.TokenInvalid;
import io.idem.spi.Bytes;
import java.util.List;
import java.util.function.Function;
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
 * @param refusal what the call gets unless it has a record under that one
 */
public record Variants(
        Predicate<Bytes> fingerprints,
        List<Route> routes,
        @Nullable Identity former,
        @Nullable IdempotencyException refusal) {

    public static final Variants NONE = new Variants(other -> false, List.of(), null, null);

    /** The call as it would be, had it come by this route. */
    public record Route(String name, Bytes id, Supplier<Identity> identity) {}

    /** Identifies the caller's call, and adds its variants. */
    public static Identity identify(
            Caller caller,
            Function<Caller, Identity> identify,
            Predicate<Bytes> fingerprints,
            Function<Identity, List<Route>> routes) {
        Identity former = null;
        try {
            former = caller.formerName() == null
                    ? null
                    : identify.apply(Caller.named(caller.formerName(), null, caller.address()))
                            .unnamed();
        } catch (TokenInvalid issuedSince) {
            // Then it has no earlier record.
        }
        try {
            Identity own = identify.apply(caller.distinct());
            return own.with(new Variants(fingerprints, routes.apply(own), former, null));
        } catch (CallerUnknown | TokenInvalid refusal) {
            if (former == null) {
                throw refusal;
            }
            return former.with(new Variants(fingerprints, List.of(), former, refusal));
        }
    }

    public boolean hasOtherIds() {
        return routes.size() > 1 || former != null;
    }
}

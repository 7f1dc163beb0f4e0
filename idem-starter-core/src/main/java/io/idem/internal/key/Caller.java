package io.idem.internal.key;

import io.idem.IdempotencyException.CallerUnknown;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a call. The credentials are known only for an unidentified caller, and are stored only as digests.
 *
 * @param name null if unidentified
 * @param issuer who vouches for the name, where several may hand out the same one
 * @param session the session that the request came with
 * @param nextSession the session that this client's next request will come with
 * @param signedIn whether an unidentified caller has a principal all the same, so that its answers are not for everybody
 * @param formerName what release 0.1.0 took from a principal's {@code toString}. It finds old records, and is never stored
 */
public record Caller(
        @Nullable String name,
        @Nullable String issuer,
        @Nullable String authorization,
        @Nullable String session,
        @Nullable String nextSession,
        String address,
        boolean signedIn,
        @Nullable String formerName) {

    public static Caller named(@Nullable String name, @Nullable String issuer, String address) {
        return new Caller(name, issuer, null, null, null, address, false, null);
    }

    public static Caller unidentified(
            @Nullable String authorization, @Nullable String session, @Nullable String nextSession, String address) {
        return new Caller(null, null, authorization, session, nextSession, address, false, null);
    }

    /** Refuses a signed-in caller whom nothing tells from the others. */
    public Caller distinct() {
        if (signedIn && authorization == null && session == null) {
            throw new CallerUnknown("nameless");
        }
        return this;
    }

    @Override
    public String toString() {
        return name == null ? "unidentified" : name;
    }
}

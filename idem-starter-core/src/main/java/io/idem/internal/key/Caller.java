package io.idem.internal.key;

import org.jspecify.annotations.Nullable;

/**
 * Who makes a call. The credentials are known only for an unidentified caller, and are stored only as digests.
 *
 * @param name null if unidentified
 * @param issuer who vouches for the name, where several may hand out the same one
 * @param session the session that the request came with
 * @param nextSession the session that this client's next request will come with
 * @param formerName what release 0.1.0 took from a principal's {@code toString}. It finds old records, and is never stored
 */
public record Caller(
        @Nullable String name,
        @Nullable String issuer,
        @Nullable String authorization,
        @Nullable String session,
        @Nullable String nextSession,
        String address,
        @Nullable String formerName) {

    public static Caller named(@Nullable String name, @Nullable String issuer, String address) {
        return new Caller(name, issuer, null, null, null, address, null);
    }

    public static Caller unidentified(
            @Nullable String authorization, @Nullable String session, @Nullable String nextSession, String address) {
        return new Caller(null, null, authorization, session, nextSession, address, null);
    }

    @Override
    public String toString() {
        return name == null ? "unidentified" : name;
    }
}

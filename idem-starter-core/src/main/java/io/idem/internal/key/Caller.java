package io.idem.internal.key;

import org.jspecify.annotations.Nullable;

/**
 * Who makes a call. The credentials are known only for an unidentified caller, and are stored only as digests.
 *
 * @param name null if unidentified
 * @param session the session that the request came with
 * @param nextSession the session that this client's next request will come with
 */
public record Caller(
        @Nullable String name,
        @Nullable String authorization,
        @Nullable String session,
        @Nullable String nextSession,
        String address) {

    public static Caller named(@Nullable String name, String address) {
        return new Caller(name, null, null, null, address);
    }

    @Override
    public String toString() {
        return name == null ? "unidentified" : name;
    }
}

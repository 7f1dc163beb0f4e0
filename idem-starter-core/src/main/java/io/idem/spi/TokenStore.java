package io.idem.spi;

import java.time.Duration;

/** A store that keeps unused one-time tokens, each under the id of the record that it will become. */
public interface TokenStore extends IdempotencyStore {

    /**
     * Lets a claim that {@linkplain Claim#needsToken needs a token} win this id, for so long. Releasing that claim puts
     * the token back.
     */
    void putToken(Bytes id, Duration ttl);
}

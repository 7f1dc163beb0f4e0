package io.idem.internal.store;

import io.idem.internal.key.Digest;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.StoreException;
import java.time.Duration;
import java.util.UUID;

/** A whole call's steps on a record of no meaning. A store that would refuse every call thus refuses at the start. */
public final class Rehearsal {

    private Rehearsal() {}

    public static Claim claim() {
        Bytes id = new Digest().add(UUID.randomUUID().toString()).full();
        Duration minute = Duration.ofMinutes(1);
        return new Claim(
                id, UUID.randomUUID(), id.slice(0, 16), Bytes.EMPTY, Label.internal("", "rehearsal"), minute, minute);
    }

    public static void on(IdempotencyStore store) {
        Claim claim = claim();
        if (!(store.claim(claim) instanceof ClaimResult.Won)) {
            throw StoreException.notApplied("A claim of a new id has lost", null);
        }
        store.renew(claim);
        store.complete(claim, claim.id());
        store.find(claim.id());
        store.release(claim.id(), claim.owner());
    }
}

package io.idem.internal.operator;

import io.idem.internal.rules.Arrival;
import io.idem.internal.rules.Verdict;
import io.idem.internal.store.Refuse;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.Assert;

/** Erases what the records say about one caller. */
record Erasure(Calls calls) {

    private static final Logger log = LoggerFactory.getLogger(Erasure.class);

    int forget(String caller) {
        Assert.hasText(caller, "The caller needs a name");
        String name = Label.readable(calls.identities().inTenant(caller));
        // A label may go on with the digest of idem.caller.header, and with the address that a token is bound to.
        Pattern theirs = Pattern.compile(Pattern.quote(name) + "(#\\p{XDigit}{32})?( at [\\p{XDigit}.:%]+)?");
        IdempotencyStore store = calls.stores().pinned();
        Repairs repairs = calls.repairs();
        AtomicBoolean hadArguments = new AtomicBoolean();
        Predicate<StoredRecord> chosen = record -> {
            boolean erases = theirs.matcher(record.label().caller()).matches()
                    && Arrival.looking(
                                            Claim.like(record, record.owner(), repairs.lease(), repairs.retention()),
                                            calls.window())
                                    .verdictOn(record)
                            != Verdict.WAIT;
            if (erases && repairs.eraseArguments(store, record)) {
                // A store keeps the note as it has read it, so the rest of the record is erased in a second pass.
                hadArguments.set(true);
                return false;
            }
            if (erases) {
                // Before too, so that a record whose copy cannot be removed can still be found the next time.
                calls.evict(store, record.id());
            }
            return erases;
        };
        List<Bytes> erased = Refuse.ifStoreFails(() -> {
            List<Bytes> ids = new ArrayList<>();
            do {
                ids.addAll(calls.searchable().erase(calls.identities().namespace(), name, chosen));
            } while (hadArguments.getAndSet(false));
            ids.forEach(id -> calls.evict(store, id));
            return ids;
        });
        log.info("Records erased for one caller: {}", erased.size());
        return erased.size();
    }
}

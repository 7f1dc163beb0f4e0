package io.idem.sample.lab;

import io.idem.Idempotent;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

@Component
class Listeners {

    private final Ledger ledger;

    Listeners(Ledger ledger) {
        this.ledger = ledger;
    }

    @Transactional
    void credit(Ledger.Origin origin, Ledger.Event message) {
        ledger.points(origin, message);
    }

    /** Returns the attempt that did the work, which is how a later one can tell that it got a replay. */
    @Idempotent(name = "lab-points", key = "#message.id", fingerprint = "#message")
    @Transactional
    int creditOnce(Ledger.Origin origin, Ledger.Event message) {
        ledger.points(origin, message);
        return origin.attempt();
    }
}

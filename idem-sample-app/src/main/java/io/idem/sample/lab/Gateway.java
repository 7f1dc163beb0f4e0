package io.idem.sample.lab;

import io.idem.sample.lab.Ledger.Origin;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** Plays the payment gateway. Its rows commit at once, so a twin's rollback does not take them back. */
@Component
@Transactional(propagation = Propagation.REQUIRES_NEW)
class Gateway {

    private final Ledger ledger;

    Gateway(Ledger ledger) {
        this.ledger = ledger;
    }

    String charge(Origin origin) {
        ledger.write(origin, "charge", "$12.00");
        return "#" + ThreadLocalRandom.current().nextInt(1000, 10_000);
    }

    void refund(Origin origin) {
        ledger.write(origin, "refund", "$12.00");
    }
}

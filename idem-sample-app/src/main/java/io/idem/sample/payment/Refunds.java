package io.idem.sample.payment;

import io.idem.Idempotent;
import io.idem.KeyScope;
import io.idem.sample.provider.Notice;
import io.idem.sample.provider.Provider;
import java.util.Optional;
import org.springframework.stereotype.Service;

@Service
public class Refunds {

    private final Provider provider;
    private final Transfers transfers;

    Refunds(Provider provider, Transfers transfers) {
        this.provider = provider;
        this.transfers = transfers;
    }

    /** After any failure the money may have left, so the next call asks the provider before it refunds. */
    @Idempotent(
            name = "refund",
            key = "#payment",
            scope = KeyScope.GLOBAL,
            retention = "forever",
            inDoubtFor = RuntimeException.class,
            recover = "findRefund")
    public Notice refund(String payment) {
        transfers.expect(
                provider.find(payment, Notice.Status.PAID).orElseThrow().as(Notice.Status.REFUNDED));
        // Somebody may have refunded it at the provider's own desk.
        return findRefund(payment).orElseGet(() -> provider.refund(payment));
    }

    Optional<Notice> findRefund(String payment) {
        return provider.find(payment, Notice.Status.REFUNDED);
    }
}

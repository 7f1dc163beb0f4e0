package io.idem.sample.lab;

import static io.idem.sample.lab.Twins.ATTEMPT;

import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.sample.lab.Ledger.Origin;
import java.util.Map;
import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;

/** The twins that charge a card, and then fail to book. */
@RestController
@RequestMapping("/lab/{run}")
class ChargingTwins {

    /** In the lab, another buyer always takes the last item during the charge. */
    static class SoldOut extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Ledger ledger;
    private final Gateway gateway;
    private final Idempotency idempotency;

    ChargingTwins(Ledger ledger, Gateway gateway, Idempotency idempotency) {
        this.ledger = ledger;
        this.gateway = gateway;
        this.idempotency = idempotency;
    }

    @PostMapping({"/unguarded/payments", "/unguarded/abandoned-payments"})
    @Transactional
    Map<String, String> pay(@PathVariable UUID run, @RequestHeader(ATTEMPT) int attempt) {
        Origin origin = new Origin(run, "unguarded", attempt);
        return ledger.book(origin, gateway.charge(origin));
    }

    @PostMapping("/guarded/payments")
    @Idempotent
    @Transactional
    Map<String, String> payOnce(@PathVariable UUID run, @RequestHeader(ATTEMPT) int attempt) {
        Origin origin = new Origin(run, "guarded", attempt);
        return ledger.book(origin, idempotency.step("charge", String.class).run(key -> gateway.charge(origin)));
    }

    @PostMapping("/guarded/abandoned-payments")
    @Idempotent(finishAfter = "1s")
    @Transactional
    Map<String, String> payAndFinish(@PathVariable UUID run, @RequestHeader(ATTEMPT) int attempt) {
        Origin origin = new Origin(run, "guarded", attempt);
        String charge = idempotency.step("charge", String.class).run(key -> gateway.charge(origin));
        // The finisher passes the first attempt's arguments, and has no request. The page shows its try as the next
        // one.
        boolean byFinisher = RequestContextHolder.getRequestAttributes() == null;
        return ledger.book(byFinisher ? origin.next() : origin, charge);
    }

    @PostMapping("/unguarded/last-items")
    @Transactional
    void buy(@PathVariable UUID run, @RequestHeader(ATTEMPT) int attempt) {
        gateway.charge(new Origin(run, "unguarded", attempt));
        throw new SoldOut();
    }

    @PostMapping("/guarded/last-items")
    @Idempotent
    @Transactional
    void buyOrRefund(@PathVariable UUID run, @RequestHeader(ATTEMPT) int attempt) {
        Origin origin = new Origin(run, "guarded", attempt);
        idempotency
                .step("charge", String.class)
                .undoFor(SoldOut.class, (key, charge) -> gateway.refund(origin))
                .run(key -> gateway.charge(origin));
        throw new SoldOut();
    }

    @ExceptionHandler(SoldOut.class)
    @ResponseStatus(HttpStatus.GONE)
    Map<String, String> soldOut() {
        return Map.of("code", "sold-out");
    }
}

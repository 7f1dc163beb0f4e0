package io.idem.sample.lab;

import io.idem.Idempotent;
import io.idem.sample.lab.Ledger.Event;
import io.idem.sample.lab.Ledger.Origin;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.validation.Valid;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The attempt's number travels in a header, which is no part of what a repeat must match. */
@RestController
@RequestMapping("/lab/{run}")
class Twins {

    static final String ATTEMPT = "X-Attempt";

    private final Ledger ledger;
    private final Listeners listeners;

    Twins(Ledger ledger, Listeners listeners) {
        this.ledger = ledger;
        this.listeners = listeners;
    }

    @PostMapping("/unguarded/orders")
    @Transactional
    @ResponseStatus(HttpStatus.CREATED)
    Map<String, String> order(@PathVariable UUID run, @RequestHeader(ATTEMPT) int attempt) {
        return ledger.order(new Origin(run, "unguarded", attempt));
    }

    @PostMapping("/guarded/orders")
    @Idempotent(waitFor = "10s")
    @Transactional
    @ResponseStatus(HttpStatus.CREATED)
    Map<String, String> orderOnce(@PathVariable UUID run, @RequestHeader(ATTEMPT) int attempt) {
        return ledger.order(new Origin(run, "guarded", attempt));
    }

    @PostMapping("/unguarded/callbacks")
    @Transactional
    Map<String, String> callback(
            @PathVariable UUID run, @RequestHeader(ATTEMPT) int attempt, @Valid @RequestBody Event callback) {
        return ledger.payment(new Origin(run, "unguarded", attempt), callback);
    }

    @PostMapping("/guarded/callbacks")
    @Idempotent(key = "#callback.id")
    @Transactional
    Map<String, String> callbackOnce(
            @PathVariable UUID run, @RequestHeader(ATTEMPT) int attempt, @Valid @RequestBody Event callback) {
        return ledger.payment(new Origin(run, "guarded", attempt), callback);
    }

    /** Plays the broker: hands the message to a listener, and acknowledges it when that returns. */
    @PostMapping("/{twin:guarded|unguarded}/deliveries")
    Map<String, String> deliver(
            @PathVariable UUID run,
            @PathVariable String twin,
            @RequestHeader(ATTEMPT) int attempt,
            @Valid @RequestBody Event message,
            HttpServletResponse response) {
        Origin origin = new Origin(run, twin, attempt);
        if (twin.equals("unguarded")) {
            listeners.credit(origin, message);
        } else if (listeners.creditOnce(origin, message) != attempt) {
            response.setHeader("Idempotent-Replayed", "true");
        }
        return Map.of("ack", message.label());
    }

    @GetMapping("/rows")
    List<Ledger.Row> rows(@PathVariable UUID run) {
        return ledger.rows(run);
    }
}

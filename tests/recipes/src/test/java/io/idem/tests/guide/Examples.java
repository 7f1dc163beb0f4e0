package io.idem.tests.guide;

import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.SafeToRepeat;
import io.idem.WhenInDoubt;
import io.idem.tests.guide.OrderController.NewOrder;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** The guide's short examples, with stand-ins for the classes that they call. */
final class Examples {

    private Examples() {}

    /** Notes what has reached the outside world, and fails where a test says so. */
    static class Outside {
        final List<String> seen = new CopyOnWriteArrayList<>();
        final Set<String> failing = ConcurrentHashMap.newKeySet();

        String act(String what, String order) {
            seen.add(what + " " + order);
            if (failing.contains(what + " " + order)) {
                throw new UncheckedIOException(new SocketTimeoutException());
            }
            return what;
        }
    }

    record Mailer(Outside outside) {
        void sendConfirmation(NewOrder order) {
            outside.act("mail", order.sku());
        }
    }

    record Events(Outside outside) {
        void publishAndWait(String id, NewOrder order) {
            outside.act("message " + id, order.sku());
        }
    }

    record Orders(Outside outside) {
        void save(NewOrder order) {
            if (outside.failing.contains("save " + order.sku())) {
                throw new CannotAcquireLockException("Deadlock");
            }
        }
    }

    @RestController
    static class Confirmations {
        private final Idempotency idempotency;
        private final Mailer mailer;
        private final Events events;
        private final Orders orders;

        Confirmations(Idempotency idempotency, Outside outside) {
            this.idempotency = idempotency;
            this.mailer = new Mailer(outside);
            this.events = new Events(outside);
            this.orders = new Orders(outside);
        }

        // docs:mail-and-message
        @PostMapping("/confirmations")
        @Idempotent
        @Transactional
        void confirm(@RequestBody NewOrder order) {
            idempotency.step("mail").run(key -> mailer.sendConfirmation(order));
            idempotency
                    .step("message")
                    .whenInDoubt(WhenInDoubt.RERUN) // the consumer drops a second message with the same id
                    .run(key -> events.publishAndWait(key, order));
            orders.save(order);
        }
        // docs:end
    }

    record Refund(String payment, long cents) {}

    record Gateway(Outside outside) {
        String refund(String key, Refund refund) {
            return outside.act("refund", refund.payment());
        }
    }

    @RestController
    static class Refunds {
        private final Idempotency idempotency;
        private final Gateway gateway;

        Refunds(Idempotency idempotency, Outside outside) {
            this.idempotency = idempotency;
            this.gateway = new Gateway(outside);
        }

        // docs:refund-by-business-key
        @PostMapping("/refunds")
        @Idempotent(name = "refund", key = "#refund.payment", retention = "forever")
        @Transactional
        String refund(@RequestBody Refund refund) {
            return idempotency.step("refund", String.class).run(key -> gateway.refund(key, refund));
        }
        // docs:end

        @PostMapping("/refunds/locked")
        @Idempotent(lock = "'payment:' + #refund.payment")
        @Transactional
        String refundUnderLock(@RequestBody Refund refund) {
            return idempotency.step("refund", String.class).run(key -> gateway.refund(key, refund));
        }

        @PostMapping("/refunds/optional")
        @Idempotent(required = false)
        String refundWithOptionalKey(@RequestBody Refund refund) {
            return idempotency.step("refund", String.class).run(key -> gateway.refund(key, refund));
        }
    }

    static class Checkout {
        private final Idempotency idempotency;
        private final Outside outside;

        Checkout(Idempotency idempotency, Outside outside) {
            this.idempotency = idempotency;
            this.outside = outside;
        }

        @Idempotent(name = "pay", key = "#key")
        @Transactional
        String pay(String key, NewOrder order) {
            return idempotency.step("charge", String.class).run(stepKey -> outside.act("charge", order.sku()));
        }
    }

    @RestController
    record OldClients(Checkout checkout) {

        // docs:optional-key
        @PostMapping("/payments")
        String pay(@RequestHeader("Idempotency-Key") Optional<String> key, @RequestBody NewOrder order) {
            // checkout.pay has @Idempotent(name = "pay", key = "#key"), and runs the steps
            return checkout.pay(key.orElseGet(() -> UUID.randomUUID().toString()), order);
        }
        // docs:end
    }

    static class OutOfStock extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static class Audit {
        private final JdbcClient db;

        Audit(JdbcClient db) {
            this.db = db;
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        void save(String what) {
            db.sql("INSERT INTO ledger (payment) VALUES (?)").param(what).update();
        }

        @SafeToRepeat
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        void saveSafely(String what) {
            save(what);
        }

        void saveInCallersTransaction(String what) {
            save(what);
        }
    }

    @RestController
    static class Audited {
        private final Audit audit;

        Audited(Audit audit) {
            this.audit = audit;
        }

        @PostMapping("/audited")
        @Idempotent
        @Transactional
        void place(@RequestParam String how, @RequestParam boolean named, @RequestBody NewOrder order) {
            switch (how) {
                case "committed" -> audit.save(order.sku());
                case "safe" -> audit.saveSafely(order.sku());
                default -> audit.saveInCallersTransaction(order.sku());
            }
            throw named ? new OutOfStock() : new IllegalStateException();
        }
    }

    @RestControllerAdvice(assignableTypes = Audited.class)
    static class Errors {

        // docs:envelope-advice
        @ExceptionHandler(OutOfStock.class) // names one exception
        Map<String, Object> outOfStock() {
            return Map.of("code", 1001, "msg", "Out of stock");
        }

        @ExceptionHandler(Exception.class) // catches everything else
        Map<String, Object> anythingElse() {
            return Map.of("code", 500, "msg", "Something went wrong");
        }
        // docs:end
    }
}

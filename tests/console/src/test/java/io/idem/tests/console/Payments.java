package io.idem.tests.console;

import io.idem.Idempotency;
import io.idem.IdempotencyEvent;
import io.idem.Idempotent;
import io.idem.ReactiveIdempotency;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.context.event.EventListener;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Mono;

/** A method that charges in a step and then books, once for each web stack. A test says what goes wrong for a key. */
abstract class Payments {

    record Charge(String id, long cents) {}

    enum Trouble {
        /** The provider charges, and its answer is lost. */
        NO_ANSWER,
        DEADLOCK,
        /** The booking says no, and nothing takes the charge back. */
        REFUSED
    }

    static class Ledger {
        final Map<String, Trouble> troubles = new ConcurrentHashMap<>();
        final Map<String, List<String>> providerKeys = new ConcurrentHashMap<>();
        final Map<String, String> booked = new ConcurrentHashMap<>();
        final List<IdempotencyEvent> events = new CopyOnWriteArrayList<>();

        Charge charge(String order, String key) {
            providerKeys
                    .computeIfAbsent(order, any -> new CopyOnWriteArrayList<>())
                    .add(key);
            if (troubles.get(order) == Trouble.NO_ANSWER) {
                throw new UncheckedIOException(new SocketTimeoutException("Read timed out for card 4111"));
            }
            return new Charge("ch_1", 1250);
        }

        String book(String order, Charge charge) {
            if (troubles.get(order) == Trouble.DEADLOCK) {
                throw new CannotAcquireLockException("Deadlock");
            }
            if (troubles.get(order) == Trouble.REFUSED) {
                throw new IllegalStateException("Not for sale");
            }
            booked.put(order, charge.id());
            return charge.id();
        }

        @EventListener
        void on(IdempotencyEvent event) {
            events.add(event);
        }
    }

    /** Returns the booked charge's id, or a {@code Mono} of that id. */
    abstract Object pay(String order, String card);

    static class Blocking extends Payments {
        private final Idempotency idempotency;
        private final Ledger ledger;

        Blocking(Idempotency idempotency, Ledger ledger) {
            this.idempotency = idempotency;
            this.ledger = ledger;
        }

        @Override
        @Idempotent(name = "pay-order", key = "#order", finishAfter = "1h")
        @Transactional
        public String pay(String order, String card) {
            return ledger.book(order, idempotency.step("charge", Charge.class).run(key -> ledger.charge(order, key)));
        }
    }

    static class Reactive extends Payments {
        private final ReactiveIdempotency idempotency;
        private final Ledger ledger;

        Reactive(ReactiveIdempotency idempotency, Ledger ledger) {
            this.idempotency = idempotency;
            this.ledger = ledger;
        }

        @Override
        @Idempotent(name = "pay-order", key = "#order", finishAfter = "1h")
        @Transactional
        public Mono<String> pay(String order, String card) {
            return idempotency
                    .step("charge", Charge.class)
                    .run(key -> Mono.fromCallable(() -> ledger.charge(order, key)))
                    .map(charge -> ledger.book(order, charge));
        }
    }
}

package io.idem.test;

import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.ReactiveIdempotency;
import io.idem.WhenInDoubt;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import reactor.core.publisher.Mono;

/** A user's service for {@link StepFailuresTest}, with sound methods and faulty ones. No test waits for their finishAfter. */
class Checkout {

    static final class SoldOut extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Idempotency idempotency;
    private final ReactiveIdempotency reactive;
    private final Books books;

    Checkout(Idempotency idempotency, ReactiveIdempotency reactive, Books books) {
        this.idempotency = idempotency;
        this.reactive = reactive;
        this.books = books;
    }

    @Idempotent(name = "place", key = "#order", finishAfter = "1h")
    void place(String order) {
        idempotency
                .step("charge", String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .undoFor(SoldOut.class, (key, charge) -> books.send("refund", order, key))
                .run(key -> books.send("charge", order, key));
        idempotency
                .step("reserve", String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .undoFor(SoldOut.class, (key, reservation) -> books.send("release", order, key))
                .run(key -> books.send("reserve", order, key));
        books.book(order);
    }

    @Idempotent(name = "place-reactively", key = "#order", finishAfter = "1h")
    Mono<Void> placeReactively(String order) {
        return step("charge", "refund", order)
                .then(step("reserve", "release", order))
                .then(Mono.fromRunnable(() -> books.book(order)));
    }

    private Mono<String> step(String work, String undo, String order) {
        return reactive.step(work, String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .undoFor(SoldOut.class, (key, result) -> Mono.fromSupplier(() -> books.send(undo, order, key)))
                .run(key -> Mono.fromSupplier(() -> books.send(work, order, key)));
    }

    /** It does not pass the step's key on, so the provider takes a second try for a second charge. */
    @Idempotent(name = "place-with-own-key", key = "#order", finishAfter = "1h")
    void placeWithOwnKey(String order) {
        idempotency
                .step("charge", String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .run(key -> books.send("charge", order, UUID.randomUUID().toString()));
        books.book(order);
    }

    @Idempotent(name = "place-without-rerun", key = "#order")
    void placeWithoutRerun(String order) {
        idempotency.step("charge", String.class).run(key -> books.send("charge", order, key));
        books.book(order);
    }

    /** A guarded call around the checkout's, with a step of the same name as one of the checkout's. */
    static class Desk {

        private final Idempotency idempotency;
        private final Checkout checkout;

        Desk(Idempotency idempotency, Checkout checkout) {
            this.idempotency = idempotency;
            this.checkout = checkout;
        }

        @Idempotent(name = "serve", key = "#order", finishAfter = "1h")
        void serve(String order) {
            idempotency
                    .step("charge", String.class)
                    .whenInDoubt(WhenInDoubt.RERUN)
                    .run(key -> "the desk's fee");
            checkout.place(order);
        }
    }

    /** The orders, and a provider that acts once for each key. */
    static class Books {

        private record Sent(String what, String order, String key) {}

        private final List<Sent> requests = new CopyOnWriteArrayList<>();
        private final List<String> orders = new CopyOnWriteArrayList<>();
        private final Set<String> soldOut = ConcurrentHashMap.newKeySet();

        volatile Thread lastBookedOn;

        String send(String what, String order, String key) {
            requests.add(new Sent(what, order, key));
            return key;
        }

        void sellOut(String order) {
            soldOut.add(order);
        }

        void book(String order) {
            if (soldOut.contains(order)) {
                throw new SoldOut();
            }
            orders.add(order);
            lastBookedOn = Thread.currentThread();
        }

        int orders(String order) {
            return Collections.frequency(orders, order);
        }

        int charges(String order) {
            return Set.copyOf(sent("charge", order)).size();
        }

        int refunds(String order) {
            return Set.copyOf(sent("refund", order)).size();
        }

        int chargeRequests(String order) {
            return sent("charge", order).size();
        }

        private List<Sent> sent(String what, String order) {
            return requests.stream()
                    .filter(request ->
                            request.what().equals(what) && request.order().equals(order))
                    .toList();
        }
    }
}

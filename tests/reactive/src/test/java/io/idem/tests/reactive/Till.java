package io.idem.tests.reactive;

import io.idem.ReactiveIdempotency;
import io.idem.WhenInDoubt;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/**
 * The work of a sale: it charges a card, reserves the item and books a row. Both steps are undone if the item is sold out. A
 * test can plan something for each {@link Point} on the way.
 */
public final class Till {

    public record Purchase(String id, boolean soldOut) {}

    public record Receipt(String id, String charge) {}

    /** It is checked, so Spring's own rules would commit the row. */
    @ResponseStatus(HttpStatus.GONE)
    public static final class SoldOut extends Exception {
        private static final long serialVersionUID = 1;
    }

    /** In the order in which a sale comes by them. "Unsent" and "sent" are inside a step, around its request. */
    enum Point {
        BEFORE_CHARGE,
        CHARGE_UNSENT,
        CHARGE_SENT,
        BETWEEN_STEPS,
        RESERVE_UNSENT,
        RESERVE_SENT,
        BEFORE_BOOKING,
        ROW_WRITTEN,
        ROW_COMMITTED,
        RELEASE_UNSENT,
        RELEASE_SENT,
        REFUND_UNSENT,
        REFUND_SENT,
        /** Both undos are stored, and the call's record is not yet freed. Only an event listener comes by here. */
        UNDONE
    }

    private final Map<List<Object>, Mono<?>> plans = new ConcurrentHashMap<>();
    private final ReactiveIdempotency idempotency;
    private final DatabaseClient database;
    private final WebClient provider;
    private final boolean mayRunAgain;

    Till(ReactiveIdempotency idempotency, DatabaseClient database, WebClient.Builder client, Environment settings) {
        this.idempotency = idempotency;
        this.database = database;
        this.provider = client.baseUrl(settings.getRequiredProperty("gateway")).build();
        this.mayRunAgain = !settings.getRequiredProperty("idem.r2dbc.enabled", Boolean.class);
    }

    /** The next run of this purchase that comes by the point subscribes to the action there. */
    void plan(String id, Point point, Mono<?> action) {
        plans.put(List.of(id, point), action);
    }

    Mono<Receipt> sell(Purchase purchase) {
        return charge(purchase).flatMap(charge -> reserve(purchase).then(book(purchase, charge)));
    }

    public Mono<String> charge(Purchase purchase) {
        return at(purchase, Point.BEFORE_CHARGE).then(step(purchase, "CHARGE", "REFUND"));
    }

    public Mono<String> reserve(Purchase purchase) {
        return at(purchase, Point.BETWEEN_STEPS).then(step(purchase, "RESERVE", "RELEASE"));
    }

    public Mono<Receipt> book(Purchase purchase, String charge) {
        // RERUN on a call promises that its own work is safe to repeat. With a table, a second row must show.
        String unlessThere = mayRunAgain ? " WHERE NOT EXISTS (SELECT 1 FROM effect WHERE name = :id)" : "";
        return at(purchase, Point.BEFORE_BOOKING)
                .then(database.sql("INSERT INTO effect SELECT :id" + unlessThere)
                        .bind("id", purchase.id())
                        .then())
                .then(at(purchase, Point.ROW_WRITTEN))
                .then(afterCommit(at(purchase, Point.ROW_COMMITTED)))
                .then(purchase.soldOut() ? Mono.error(SoldOut::new) : Mono.just(new Receipt(purchase.id(), charge)));
    }

    private Mono<String> step(Purchase purchase, String work, String undo) {
        return idempotency
                .step(work, String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .undoFor(SoldOut.class, (key, result) -> send(purchase, undo, key))
                .run(key -> send(purchase, work, key));
    }

    private Mono<String> send(Purchase purchase, String request, String key) {
        return at(purchase, Point.valueOf(request + "_UNSENT"))
                .then(provider.post()
                        .uri("/keyed/" + request + "-" + purchase.id())
                        .header("Idempotency-Key", key)
                        .retrieve()
                        .bodyToMono(String.class))
                .delayUntil(answer -> at(purchase, Point.valueOf(request + "_SENT")));
    }

    private Mono<Void> at(Purchase purchase, Point point) {
        return Mono.defer(() -> Mono.justOrEmpty(plans.remove(List.of(purchase.id(), point))))
                .flatMap(Mono::then);
    }

    private static Mono<Void> afterCommit(Mono<Void> action) {
        return TransactionSynchronizationManager.forCurrentTransaction()
                .doOnNext(transaction -> transaction.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public Mono<Void> afterCommit() {
                        return action;
                    }
                }))
                .then();
    }
}

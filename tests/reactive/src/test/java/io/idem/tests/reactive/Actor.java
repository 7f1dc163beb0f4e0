package io.idem.tests.reactive;

import io.idem.ReactiveIdempotency;
import java.time.Duration;
import org.springframework.core.env.Environment;
import org.springframework.http.ResponseEntity;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Performs a script without blocking. */
class Actor {

    private final DatabaseClient database;
    private final TransactionalOperator transaction;
    private final WebClient gateway;
    private final WebClient unwatched;
    private final ReactiveIdempotency idempotency;

    Actor(
            DatabaseClient database,
            TransactionalOperator transaction,
            WebClient.Builder client,
            ReactiveIdempotency idempotency,
            Environment settings) {
        this.database = database;
        this.transaction = transaction;
        this.gateway = client.baseUrl(settings.getRequiredProperty("gateway")).build();
        this.unwatched = WebClient.create(settings.getRequiredProperty("gateway"));
        this.idempotency = idempotency;
    }

    Mono<ResponseEntity<Script.Receipt>> run(Script script) {
        return Mono.fromSupplier(script::actsOfThisRun)
                .flatMap(acts -> Flux.fromIterable(acts)
                        .concatMap(act -> perform(act, script))
                        .then(Mono.fromSupplier(() -> Script.answerAfter(acts))));
    }

    Mono<String> find(Script script) {
        return database.sql("SELECT name FROM effect WHERE name = :name")
                .bind("name", script.order())
                .mapValue(String.class)
                .first();
    }

    private Mono<?> perform(String act, Script script) {
        return switch (act) {
            case "write" -> insert("effect", script);
            case "unique" -> insert("only_once", script);
            case "charge" -> charge(script);
            case "sdk-charge" ->
                unwatched.post().uri("/charges/" + script.order()).retrieve().toBodilessEntity();
            case "future-charge" -> Mono.fromFuture(() -> charge(script).toFuture());
            case "blocking-charge" ->
                Mono.fromCallable(() -> charge(script).block()).subscribeOn(Schedulers.boundedElastic());
            case "future-write" ->
                Mono.fromFuture(() -> insert("effect", script).toFuture());
            case "delay" -> Mono.delay(Duration.ofMillis(1));
            case "blocking-step" ->
                idempotency
                        .step("charge", String.class)
                        .run(key -> perform("blocking-charge", script).cast(String.class));
            case "impatient-step" ->
                idempotency
                        .step("charge", String.class)
                        .run(key -> Mono.fromFuture(script::pause).then(charge(script)))
                        .timeout(Duration.ofSeconds(1));
            case "impatient-charge" -> charge(script).timeout(Duration.ofMillis(500));
            case "step" -> idempotency.step("charge", String.class).run(key -> charge(script));
            case "pause" -> Mono.fromFuture(script::pause);
            case "hang" -> Mono.fromFuture(script::hang);
            case "commit-write" -> transaction.transactional(insert("effect", script));
            case "undo-write" ->
                transaction
                        .execute(status -> insert("effect", script).doOnSuccess(none -> status.setRollbackOnly()))
                        .then();
            case "hang-after-commit" ->
                TransactionSynchronizationManager.forCurrentTransaction()
                        .doOnNext(current -> current.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public Mono<Void> afterCommit() {
                                return Mono.fromFuture(script::hang);
                            }
                        }));
            default -> Mono.fromRunnable(() -> Script.perform(act));
        };
    }

    private Mono<Void> insert(String table, Script script) {
        return database.sql("INSERT INTO " + table + " (name) VALUES (:name)")
                .bind("name", script.order())
                .then();
    }

    private Mono<String> charge(Script script) {
        return gateway.post().uri("/charges/" + script.order()).retrieve().bodyToMono(String.class);
    }
}

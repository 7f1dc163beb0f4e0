package io.idem.chaos;

import io.idem.Idempotent;
import io.idem.ReactiveIdempotency;
import io.idem.WhenInDoubt;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import org.springframework.core.env.Environment;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** {@link Charges} on WebFlux and R2DBC. */
@RestController
class ReactiveCharges {

    private final DatabaseClient database;
    private final ReactiveIdempotency idempotency;
    private final WebClient gateway;
    private final Sdk sdk;

    ReactiveCharges(
            DatabaseClient database, ReactiveIdempotency idempotency, WebClient.Builder builder, Environment settings) {
        this.database = database;
        this.idempotency = idempotency;
        this.gateway = builder.baseUrl(settings.getRequiredProperty("gateway")).build();
        this.sdk = new Sdk(settings.getRequiredProperty("gateway"));
    }

    @PostMapping("/charging")
    @Idempotent
    @Transactional
    public Mono<String> charging(@RequestHeader(Payments.KEY) String key) {
        return post("/charges/" + key + "/" + LedgerGateway.now())
                .flatMap(charge -> ReactivePayments.book(
                        database, key, charge, Charges.failsAfterItsCharge(key) && charge.endsWith("#1")));
    }

    @PostMapping("/stepping")
    @Idempotent
    @Transactional
    public Mono<String> stepping(@RequestHeader(Payments.KEY) String key) {
        AtomicLong meantAt = new AtomicLong(LedgerGateway.now());
        AtomicBoolean resumed = new AtomicBoolean(true);
        Mono<Void> reserve = idempotency
                .step("reserve", Void.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .run(stepKey -> post("/reservations/" + stepKey).then());
        Mono<String> charge = idempotency
                .step("charge", String.class)
                .recover(stepKey -> lookUp(key, meantAt).doFirst(() -> resumed.set(false)))
                .run(stepKey -> post("/charges/" + key + "/" + meantAt).doFirst(() -> resumed.set(false)));
        return reserve.then(charge).flatMap(id -> {
            if (resumed.get()) {
                Milestone.STEP_RESUMED.report();
            }
            return ReactivePayments.book(
                    database, key, id, ThreadLocalRandom.current().nextInt(10) == 0);
        });
    }

    @PostMapping("/sdk")
    @Idempotent
    @Transactional
    public Mono<String> throughSdk(@RequestHeader(Payments.KEY) String key) {
        return chargeAndBook(key, WhenInDoubt.REJECT, stepKey -> sdk.charge(key));
    }

    @PostMapping("/keyed")
    @Idempotent
    @Transactional
    public Mono<String> keyed(@RequestHeader(Payments.KEY) String key) {
        return chargeAndBook(key, WhenInDoubt.RERUN, stepKey -> sdk.charge(key, stepKey));
    }

    @PostMapping("/order")
    @Idempotent(finishAfter = Charges.FINISH_AFTER)
    @Transactional
    public Mono<String> order(@RequestHeader(Payments.KEY) String key) {
        return takeUndoably("reserve", key + Charges.RESERVATION)
                .then(takeUndoably("charge", key))
                .flatMap(charge -> SoldOut.befalls(key)
                        ? Mono.error(new SoldOut())
                        : ReactivePayments.book(
                                database,
                                key,
                                charge,
                                ThreadLocalRandom.current().nextInt(10) == 0));
    }

    private Mono<String> takeUndoably(String step, String order) {
        return idempotency
                .step(step, String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .undoFor(
                        SoldOut.class,
                        (undoKey, id) -> Mono.fromRunnable(() -> sdk.refund(undoKey, id))
                                .subscribeOn(Schedulers.boundedElastic()))
                .run(stepKey ->
                        Mono.fromSupplier(() -> sdk.pay(order, stepKey)).subscribeOn(Schedulers.boundedElastic()));
    }

    private Mono<String> chargeAndBook(String key, WhenInDoubt whenInDoubt, UnaryOperator<String> blockingCharge) {
        return idempotency
                .step("charge", String.class)
                .whenInDoubt(whenInDoubt)
                .rerunWindow(Sdk.RERUN_WINDOW)
                .notDoneFor(Sdk.Unreachable.class)
                .run(stepKey -> Mono.just(stepKey)
                        .publishOn(Schedulers.boundedElastic())
                        .map(blockingCharge))
                .flatMap(id -> ReactivePayments.book(
                        database, key, id, ThreadLocalRandom.current().nextInt(10) == 0));
    }

    private Mono<String> lookUp(String key, AtomicLong meantAt) {
        Milestone.STEP_RECOVERED.report();
        return gateway.get()
                .uri("/look-ups/" + key)
                .retrieve()
                .bodyToMono(String.class)
                .single()
                .filter(answer -> {
                    if (!answer.startsWith(key)) {
                        meantAt.set(Long.parseLong(answer));
                    }
                    return answer.startsWith(key);
                });
    }

    private Mono<String> post(String path) {
        return gateway.post()
                .uri(path)
                .bodyValue("pay")
                .retrieve()
                .bodyToMono(String.class)
                .single();
    }
}

package io.idem.tests.reactive;

import io.idem.Idempotent;
import io.idem.ReactiveIdempotency;
import io.idem.SafeToRepeat;
import java.math.BigDecimal;
import java.time.Instant;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Guarded methods that are no handlers. */
@Import(Actor.class)
class Services {

    record Line(String sku, BigDecimal price, Instant at) {}

    private final Actor actor;
    private final ReactiveIdempotency idempotency;
    private final Audit audit;

    Services(Actor actor, ReactiveIdempotency idempotency, ObjectProvider<Audit> audit) {
        this.actor = actor;
        this.idempotency = idempotency;
        this.audit = audit.getIfAvailable();
    }

    @Idempotent(name = "pay", key = "#script.order", unless = "#result.declined")
    @Transactional
    Mono<Script.Receipt> pay(Script script) {
        return actor.run(script).map(ResponseEntity::getBody);
    }

    @Idempotent(name = "nested", key = "#script.order", unless = "#result.declined")
    @Transactional(propagation = Propagation.NESTED)
    Mono<Script.Receipt> payInSavepoint(Script script) {
        return actor.run(script).map(ResponseEntity::getBody);
    }

    @Idempotent(name = "ship", key = "#script.order")
    Mono<Void> ship(Script script) {
        return actor.run(script).then();
    }

    @Idempotent(name = "by-header")
    Mono<Script.Receipt> byHeader(Script script) {
        return actor.run(script).map(ResponseEntity::getBody);
    }

    @Idempotent(name = "lines", key = "#script.order")
    @Transactional
    Flux<Line> lines(Script script, int count) {
        return actor.run(script)
                .thenMany(Flux.range(0, count)
                        .map(number -> new Line("sku " + number, new BigDecimal("1.50"), Instant.now())));
    }

    @Idempotent(name = "audited", key = "#script.order")
    Mono<Void> audited(Script script) {
        return audit.record(script).then(Mono.error(new IllegalStateException("After the audit")));
    }

    @Idempotent(name = "stepping", key = "#script.order")
    @Transactional
    Mono<String> stepping(Script script) {
        return idempotency
                .step("reserve", Void.class)
                .recoverIf(key -> Mono.just(true))
                .run(key -> actor.run(script).then())
                .then(idempotency.stepKey("notify"));
    }

    static class Audit {

        private final Actor actor;

        Audit(Actor actor) {
            this.actor = actor;
        }

        @SafeToRepeat
        Mono<Void> record(Script script) {
            return actor.run(script).then();
        }
    }
}

package io.idem.tests.reactive;

import io.idem.Idempotent;
import io.idem.ReactiveIdempotency;
import io.idem.SafeToRepeat;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;

/** Guarded methods that are no handlers. */
@Import(Actor.class)
class Services {

    record Line(String sku, BigDecimal price, Instant at) {}

    private final Actor actor;
    private final ReactiveIdempotency idempotency;
    private final Audit audit;
    private final AtomicInteger underLock = new AtomicInteger();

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

    @Idempotent(name = "recovering", key = "#script.order", recover = "find")
    @Transactional
    Mono<String> recovering(Script script) {
        return actor.run(script).thenReturn("paid");
    }

    Mono<String> find(Script script) {
        return actor.find(script);
    }

    /** Gives the number of calls that are inside. */
    @Idempotent(name = "locked", key = "#key", lock = "'account'")
    @Transactional
    Mono<Integer> locked(String key) {
        return Mono.fromSupplier(underLock::incrementAndGet)
                .delayElement(Duration.ofMillis(30))
                .doOnNext(inside -> underLock.decrementAndGet());
    }

    @Idempotent(name = "optional", key = "#key", required = false)
    Mono<String> optional(String key, Consumer<SignalType> end) {
        return Mono.just("ran").hide().doFinally(end);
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

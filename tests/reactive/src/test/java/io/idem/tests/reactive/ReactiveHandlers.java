package io.idem.tests.reactive;

import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.tests.support.Keys;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The twin of {@link BlockingHandlers}. */
@RestController
@Import({Advice.class, Actor.class})
class ReactiveHandlers {

    private final Actor actor;
    private final TransactionalOperator transaction;

    ReactiveHandlers(Actor actor, TransactionalOperator transaction) {
        this.actor = actor;
        this.transaction = transaction;
    }

    @PostMapping({"/transactional", "/v2/transactional"})
    @Idempotent(unless = "#result.body.declined")
    @Transactional
    Mono<ResponseEntity<Script.Receipt>> transactional(@RequestBody Script script) {
        return actor.run(script);
    }

    @PostMapping("/leased")
    @Idempotent
    Mono<ResponseEntity<Script.Receipt>> leased(@RequestBody Script script) {
        return actor.run(script);
    }

    @PostMapping("/recover")
    @Idempotent(recover = "find")
    Mono<ResponseEntity<Script.Receipt>> recovering(@RequestBody Script script) {
        return transaction.transactional(actor.run(script));
    }

    Mono<ResponseEntity<Script.Receipt>> find(Script script) {
        return actor.find(script).map(name -> ResponseEntity.ok(new Script.Receipt("recovered", false)));
    }

    @PostMapping("/locked")
    @Idempotent(lock = "'account'")
    @Transactional
    Mono<ResponseEntity<Script.Receipt>> locked(@RequestBody Script script) {
        return actor.run(script);
    }

    @PostMapping("/business")
    @Idempotent(name = "business", key = "#script.order")
    @Transactional
    Mono<ResponseEntity<Script.Receipt>> business(@RequestBody Script script) {
        return actor.run(script);
    }

    @PostMapping("/token")
    @Idempotent(name = "form", source = KeySource.TOKEN)
    @Transactional
    Mono<ResponseEntity<Script.Receipt>> token(@RequestBody Script script) {
        return actor.run(script);
    }

    @PostMapping("/any")
    @Idempotent
    Mono<String> any() {
        return Mono.fromSupplier(Keys::fresh);
    }

    @PostMapping("/megabyte")
    @Idempotent
    Mono<byte[]> megabyte() {
        return Mono.fromSupplier(() -> new byte[1_000_000]);
    }
}

package example;

import io.idem.Idempotent;
import io.idem.ReactiveIdempotency;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

@SpringBootApplication
@RestController
public class Orders {

    private final ReactiveIdempotency idempotency;

    Orders(ReactiveIdempotency idempotency) {
        this.idempotency = idempotency;
    }

    @PostMapping("/orders")
    @Idempotent
    @Transactional
    Mono<String> place() {
        return idempotency.step("number", String.class).run(key -> Mono.just("order " + System.nanoTime()));
    }
}

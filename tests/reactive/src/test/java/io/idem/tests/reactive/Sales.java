package io.idem.tests.reactive;

import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import io.idem.tests.reactive.Till.Purchase;
import io.idem.tests.reactive.Till.Receipt;
import io.idem.tests.support.Request;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The {@link Till} behind a guarded handler and a guarded service. Each has a twin with {@code RERUN}, for Redis alone. */
@RestController
class Sales {

    private final Till till;

    Sales(Till till) {
        this.till = till;
    }

    static Request request(App app, String path, Purchase purchase) {
        return app.post(path)
                .key(purchase.id())
                .json("{\"id\":\"%s\",\"soldOut\":%s}".formatted(purchase.id(), purchase.soldOut()));
    }

    @PostMapping("/sales")
    @ResponseStatus(HttpStatus.CREATED)
    @Idempotent(finishAfter = "200ms")
    @Transactional
    Mono<Receipt> handle(@RequestBody Purchase purchase) {
        return till.sell(purchase);
    }

    @PostMapping("/rerun/sales")
    @Idempotent(finishAfter = "200ms", whenInDoubt = WhenInDoubt.RERUN)
    @Transactional
    Mono<Receipt> handleWithRerun(@RequestBody Purchase purchase) {
        return till.sell(purchase);
    }

    @Idempotent(name = "sell", key = "#purchase.id", finishAfter = "200ms")
    @Transactional
    Mono<Receipt> sell(Purchase purchase) {
        return till.sell(purchase);
    }

    @Idempotent(name = "sell-with-rerun", key = "#purchase.id", finishAfter = "200ms", whenInDoubt = WhenInDoubt.RERUN)
    @Transactional
    Mono<Receipt> sellWithRerun(Purchase purchase) {
        return till.sell(purchase);
    }

    /** No finisher takes up the calls of this handler or of the next service, so a test can see what a client's retry does. */
    @PostMapping("/unfinished/sales")
    @ResponseStatus(HttpStatus.CREATED)
    @Idempotent
    @Transactional
    Mono<Receipt> handleWithoutFinisher(@RequestBody Purchase purchase) {
        return till.sell(purchase);
    }

    @Idempotent(name = "sell-without-finisher", key = "#purchase.id")
    @Transactional
    Mono<Receipt> sellWithoutFinisher(Purchase purchase) {
        return till.sell(purchase);
    }
}

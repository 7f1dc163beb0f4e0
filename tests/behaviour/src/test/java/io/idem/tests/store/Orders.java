package io.idem.tests.store;

import io.idem.Idempotency;
import io.idem.Idempotent;
import java.net.SocketTimeoutException;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** One handler, before and after it has got {@code finishAfter} and {@code undoFor}. The header {@code Plan} says how a run goes. */
final class Orders {

    private Orders() {}

    /** Release 0.2.0 runs this one. */
    @RestController
    static class Before {

        @Autowired
        private Idempotency idempotency;

        @PostMapping("/shop/orders")
        @Idempotent(name = "order")
        @Transactional
        String order() {
            return idempotency.step("charge", String.class).run(key -> "charged by the old node");
        }
    }

    @RestController
    static class After {

        @Autowired
        private Idempotency idempotency;

        @PostMapping("/shop/orders")
        @Idempotent(name = "order", finishAfter = "1h")
        @Transactional
        String order(@RequestHeader("Plan") String plan) {
            Idempotency.Step<String> charge = idempotency.step("charge", String.class);
            if (plan.equals("undo")) {
                charge = charge.undoFor(IllegalStateException.class, (key, made) -> {
                    throw new SocketTimeoutException("The refund gets no answer");
                });
            }
            charge.run(key -> "charged by the new node");
            throw new IllegalStateException("The booking fails");
        }
    }
}

package io.idem.sample.payment;

import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import io.idem.sample.order.Order;
import io.idem.sample.order.OrderState;
import io.idem.sample.order.Orders;
import io.idem.sample.provider.Notice;
import io.idem.sample.provider.Provider;
import io.idem.sample.web.Refusal;
import java.security.Principal;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class PayApi {

    private final Orders orders;
    private final Provider provider;
    private final Idempotency idempotency;

    PayApi(Orders orders, Provider provider, Idempotency idempotency) {
        this.orders = orders;
        this.provider = provider;
        this.idempotency = idempotency;
    }

    /**
     * No rollback can undo a charge, so it is a step: a retry gets its stored result. The payment's id is the step's key, so
     * if the shop dies in the middle of it, the retry asks the provider for that id before it charges.
     */
    @PostMapping("/api/orders/{number}/pay")
    @Idempotent(name = "pay", waitFor = "10s", whenInDoubt = WhenInDoubt.RERUN)
    Notice pay(
            @PathVariable String number, @RequestParam(defaultValue = "false") boolean loseCallback, Principal buyer) {
        Order order = orders.get(number, buyer);
        return idempotency
                .step("charge", Notice.class)
                .recover(key -> provider.find(key, Notice.Status.PAID))
                .run(key -> {
                    // In the step, since the callback for this very charge may have moved the order on before the
                    // retry.
                    if (order.state() != OrderState.CREATED) {
                        throw Refusal.conflict("wrong-state", "The order is " + order.state() + " already.");
                    }
                    return provider.charge(key, order.number(), order.cents(), loseCallback);
                });
    }
}

package io.idem.tests.recipes;

import com.stripe.exception.StripeException;
import io.idem.Idempotency;
import io.idem.IdempotencyFinishContext;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import io.idem.tests.recipes.Gateway.Charge;
import io.idem.tests.recipes.Payments.SoldOut;
import java.util.UUID;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The code of docs/guide/finishing.md and of the README. */
@RestController
@RequestMapping("/guide")
class FinishingGuide {

    private static final ThreadLocal<String> CURRENT_TENANT = new ThreadLocal<>();

    record NewOrder(String sku, String card) {}

    record Order(UUID id, long cents) {}

    private final Idempotency idempotency;
    private final UncheckedGateway gateway;
    private final Orders orders;

    FinishingGuide(Idempotency idempotency, Gateway gateway, JdbcClient db) {
        this.idempotency = idempotency;
        this.gateway = new UncheckedGateway(gateway);
        this.orders = new Orders(db);
    }

    // docs:finish-and-undo
    @PostMapping("/orders")
    @Idempotent(finishAfter = "1m") // if no retry comes within a minute, idem sends one
    @Transactional
    Order place(@RequestBody NewOrder order) {
        Charge charge = idempotency
                .step("charge", Charge.class)
                .whenInDoubt(WhenInDoubt.RERUN) // the gateway never charges twice for one key
                .undoFor(SoldOut.class, (key, made) -> gateway.refund(key, made))
                .run(key -> gateway.charge(key, order));
        return orders.book(order, charge); // a deadlock is retried, and SoldOut is refunded
    }
    // docs:end

    // docs:finish-context
    @Bean
    static IdempotencyFinishContext tenantOfFinishedCalls() {
        return (call, retry) -> {
            CURRENT_TENANT.set(call.tenant()); // what your filter does for a request
            try {
                retry.run();
            } finally {
                CURRENT_TENANT.remove();
            }
        };
    }
    // docs:end

    private record UncheckedGateway(Gateway stripe) {

        Charge charge(String key, NewOrder order) {
            try {
                return stripe.charge(key, order.card(), 1200, order.sku());
            } catch (StripeException e) {
                throw new IllegalStateException(e);
            }
        }

        void refund(String key, Charge charge) throws StripeException {
            stripe.refund(key, charge);
        }
    }

    private record Orders(JdbcClient db) {

        Order book(NewOrder order, Charge charge) {
            int taken = db.sql("UPDATE product SET stock = stock - 1 WHERE sku = ? AND stock > 0")
                    .param(order.sku())
                    .update();
            if (taken == 0) {
                throw new SoldOut();
            }
            UUID id = UUID.randomUUID();
            db.sql("INSERT INTO payment VALUES (?, ?, ?, ?)")
                    .params(id, order.sku(), charge.id(), charge.cents())
                    .update();
            return new Order(id, charge.cents());
        }
    }
}

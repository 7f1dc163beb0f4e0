package io.idem.sample.points;

import io.idem.sample.order.Order;
import io.idem.sample.order.OrderState;
import io.idem.sample.order.Orders;
import io.idem.sample.payment.OrderPaid;
import io.idem.sample.web.Refusal;
import java.security.Principal;
import java.util.Map;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class PointsApi {

    private final Points points;
    private final Orders orders;

    PointsApi(Points points, Orders orders) {
        this.points = points;
        this.orders = orders;
    }

    @GetMapping("/api/points")
    Map<String, Integer> balance(Principal buyer) {
        return Map.of("points", points.of(buyer));
    }

    /** Plays the broker, which delivers "order paid" once more. */
    @PostMapping("/api/points/redelivery")
    Map<String, Integer> deliverAgain(Principal buyer) {
        Order paid = orders.of(buyer).stream()
                .filter(order -> order.state() == OrderState.PAID || order.state() == OrderState.SHIPPED)
                .findFirst()
                .orElseThrow(() -> Refusal.conflict("nothing-paid", "Pay for an order first."));
        points.credit(new OrderPaid(paid.number(), paid.buyer(), paid.cents()));
        return balance(buyer);
    }
}

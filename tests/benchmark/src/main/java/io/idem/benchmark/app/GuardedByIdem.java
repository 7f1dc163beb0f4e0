package io.idem.benchmark.app;

import io.idem.Idempotent;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** The same code for each of idem's set-ups. */
@RestController
public class GuardedByIdem {

    private final Orders orders;

    private final OrderService service;

    GuardedByIdem(Orders orders, OrderService service) {
        this.service = service;
        this.orders = orders;
    }

    @PostMapping("/idem")
    @Idempotent
    @Transactional
    ResponseEntity<Order> place(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order) {
        return orders.insert(key, order).created();
    }

    @PostMapping("/idem-service")
    @Idempotent
    ResponseEntity<Order> placeInService(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order) {
        return service.place(key, order).created();
    }
}

package io.idem.benchmark.app;

import org.springframework.transaction.annotation.Transactional;

/** The work in a transaction of its own, for controllers that have none. */
public class OrderService {

    private final Orders orders;

    OrderService(Orders orders) {
        this.orders = orders;
    }

    @Transactional
    public Order place(String key, NewOrder order) {
        return orders.insert(key, order);
    }
}

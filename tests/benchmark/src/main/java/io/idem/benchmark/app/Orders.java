package io.idem.benchmark.app;

import java.util.Objects;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** The work that every variant guards, and the endpoints without a guard. */
@RestController
public class Orders {

    public static final String KEY = "Idempotency-Key";

    private final JdbcTemplate jdbc;

    Orders(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @PostMapping("/bare")
    @Transactional
    ResponseEntity<Order> bare(@RequestHeader(KEY) String key, @RequestBody NewOrder order) {
        return insert(key, order).created();
    }

    /** Without a database, so that any cost of idem's filter weighs as much as it can. */
    @PostMapping("/quote")
    Order quote(@RequestBody NewOrder order) {
        return Order.of(0, order);
    }

    Order insert(String key, NewOrder order) {
        Long id = jdbc.queryForObject(
                "INSERT INTO orders (request_key, customer, address, total_cents) VALUES (?, ?, ?, ?) RETURNING id",
                Long.class,
                key,
                order.customer(),
                order.address(),
                order.totalCents());
        return Order.of(Objects.requireNonNull(id), order);
    }
}

package io.idem.benchmark.app;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.util.Objects;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.ArgumentPreparedStatementSetter;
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
        // Not queryForObject, because MySQL's driver does not take an insert for a query.
        Long id = jdbc.execute(
                "INSERT INTO orders (request_key, customer, address, total_cents) VALUES (?, ?, ?, ?) RETURNING id",
                (PreparedStatement insert) -> {
                    new ArgumentPreparedStatementSetter(
                                    new Object[] {key, order.customer(), order.address(), order.totalCents()})
                            .setValues(insert);
                    insert.execute();
                    try (ResultSet row = insert.getResultSet()) {
                        return row.next() ? row.getLong(1) : null;
                    }
                });
        return Order.of(Objects.requireNonNull(id), order);
    }
}

package io.idem.benchmark.app;

import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;

/** The answer. */
public record Order(long id, String state, String customer, String currency, long totalCents) {

    public static Order of(long id, NewOrder order) {
        return new Order(id, "placed", order.customer(), order.currency(), order.totalCents());
    }

    public ResponseEntity<Order> created() {
        return ResponseEntity.status(HttpStatus.CREATED).body(this);
    }
}

package io.idem.sample.reconciliation;

import java.sql.Timestamp;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Orders with different keys that may be one wish: same buyer, product and quantity, minutes apart. */
@Component
record LookAlikes(JdbcClient db, Clock clock) {

    private static final Duration CLOSE = Duration.ofMinutes(5);

    private record Placed(String number, String buyer, String sku, int quantity, Instant placedAt, boolean confirmed) {

        boolean looksLike(Placed earlier) {
            return !confirmed
                    && buyer.equals(earlier.buyer)
                    && sku.equals(earlier.sku)
                    && quantity == earlier.quantity
                    && placedAt.isBefore(earlier.placedAt.plus(CLOSE));
        }
    }

    List<ReviewQueue.Case> find() {
        List<Placed> orders = db.sql("""
                SELECT * FROM shop_order WHERE placed_at > ? AND state NOT IN ('CANCELLED', 'REFUNDED')
                ORDER BY buyer, sku, quantity, placed_at, number""")
                .param(Timestamp.from(clock.instant().minus(Duration.ofDays(1))))
                .query(Placed.class)
                .list();
        return IntStream.range(1, orders.size())
                .filter(i -> orders.get(i).looksLike(orders.get(i - 1)))
                .mapToObj(i -> describe(orders.get(i - 1), orders.get(i)))
                .toList();
    }

    private static ReviewQueue.Case describe(Placed first, Placed second) {
        return ReviewQueue.Case.open(
                "order:" + second.number(),
                "Look-alike orders",
                "%s ordered %d × %s twice, %d seconds apart: %s and %s."
                        .formatted(
                                second.buyer(),
                                second.quantity(),
                                second.sku(),
                                Duration.between(first.placedAt(), second.placedAt())
                                        .toSeconds(),
                                first.number(),
                                second.number()));
    }
}

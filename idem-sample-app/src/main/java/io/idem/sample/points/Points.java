package io.idem.sample.points;

import io.idem.Idempotent;
import io.idem.KeyScope;
import io.idem.sample.payment.OrderPaid;
import java.security.Principal;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Points {

    private final JdbcClient db;

    Points(JdbcClient db) {
        this.db = db;
    }

    /** The key is in the message itself: a delivery tag or a broker's id would differ when it is published again. */
    @Idempotent(name = "credit-points", key = "#message.orderNumber", scope = KeyScope.GLOBAL, retention = "forever")
    @Transactional
    void credit(OrderPaid message) {
        db.sql("INSERT INTO points_entry (buyer, order_number, points) VALUES (?, ?, ?)")
                .params(message.buyer(), message.orderNumber(), message.cents() / 100)
                .update();
    }

    /** A refund can overtake the message "order paid", so a refunded order's points are left out here, and not deleted. */
    int of(Principal buyer) {
        return db.sql("""
                SELECT COALESCE(SUM(e.points), 0) FROM points_entry e JOIN shop_order o ON o.number = e.order_number
                WHERE e.buyer = ? AND o.state <> 'REFUNDED'""").param(buyer.getName()).query(Integer.class).single();
    }
}

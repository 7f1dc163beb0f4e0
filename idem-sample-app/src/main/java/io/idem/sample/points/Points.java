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

    int of(Principal buyer) {
        return db.sql("SELECT COALESCE(SUM(points), 0) FROM points_entry WHERE buyer = ?")
                .param(buyer.getName())
                .query(Integer.class)
                .single();
    }
}

package io.idem.sample.order;

import io.idem.sample.web.Refusal;
import java.security.Principal;
import java.sql.Timestamp;
import java.util.List;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

@Repository
public class Orders {

    private final JdbcClient db;

    Orders(JdbcClient db) {
        this.db = db;
    }

    /** It is {@code confirmed} if the buyer was asked about an earlier order, and wanted this one too. */
    void insert(Order order, boolean confirmed) {
        db.sql("""
                INSERT INTO shop_order (number, buyer, sku, quantity, cents, state, placed_at, confirmed)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?)""")
                .params(order.number(), order.buyer(), order.sku(), order.quantity(), order.cents())
                .params(order.state().name(), Timestamp.from(order.placedAt()), confirmed)
                .update();
    }

    /** The state machine: one conditional update, so a late or repeated step changes nothing and returns false. */
    public boolean move(String number, OrderState to) {
        return move(number, to.follows(), to);
    }

    boolean move(String number, List<OrderState> from, OrderState to) {
        return db.sql("UPDATE shop_order SET state = :to WHERE number = :number AND state IN (:from)")
                        .param("to", to.name())
                        .param("number", number)
                        .param("from", from.stream().map(OrderState::name).toList())
                        .update()
                == 1;
    }

    /** Keeps every other change away from the order until the caller's transaction ends. */
    public Optional<Order> lock(String number) {
        return db.sql("SELECT * FROM shop_order WHERE number = ? FOR UPDATE")
                .param(number)
                .query(Order.class)
                .optional();
    }

    public Optional<Order> find(String number) {
        return db.sql("SELECT * FROM shop_order WHERE number = ?")
                .param(number)
                .query(Order.class)
                .optional();
    }

    /** To anybody but its buyer, an order does not exist. */
    public Optional<Order> find(String number, Principal buyer) {
        return find(number).filter(order -> order.buyer().equals(buyer.getName()));
    }

    public Order get(String number) {
        return find(number).orElseThrow(() -> Refusal.notFound("such order"));
    }

    public Order get(String number, Principal buyer) {
        return find(number, buyer).orElseThrow(() -> Refusal.notFound("such order"));
    }

    public List<Order> of(Principal buyer) {
        return db.sql("SELECT * FROM shop_order WHERE buyer = ? ORDER BY number DESC")
                .param(buyer.getName())
                .query(Order.class)
                .list();
    }

    public List<Order> of(String buyer, String sku) {
        return db.sql("SELECT * FROM shop_order WHERE buyer = ? AND sku = ? ORDER BY number DESC")
                .params(buyer, sku)
                .query(Order.class)
                .list();
    }
}

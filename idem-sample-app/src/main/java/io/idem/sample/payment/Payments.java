package io.idem.sample.payment;

import io.idem.sample.order.Order;
import io.idem.sample.order.OrderState;
import io.idem.sample.order.Ordering;
import io.idem.sample.order.Orders;
import io.idem.sample.provider.Notice;
import io.idem.sample.web.Refusal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Payments {

    private final JdbcClient db;
    private final Orders orders;
    private final Ordering ordering;
    private final ApplicationEventPublisher events;

    Payments(JdbcClient db, Orders orders, Ordering ordering, ApplicationEventPublisher events) {
        this.db = db;
        this.orders = orders;
        this.ordering = ordering;
        this.events = events;
    }

    /** Books what the provider says. Money that fits no open order is kept on record for the reconciliation. */
    @Transactional
    public Payment book(Notice notice) {
        // A callback, the buyer's request and the reconciliation may all bring one notice at once.
        Order order = orders.lock(notice.order()).orElse(null);
        return switch (notice.status()) {
            case PAID -> find(notice.payment()).orElseGet(() -> bookPayment(notice, order));
            case REFUNDED -> bookRefund(notice);
        };
    }

    /** Books a charge only if it pays its order. Otherwise nothing is written, so that idem may undo the charge. */
    @Transactional
    public Payment apply(Notice charge) {
        Payment payment = book(charge);
        if (!payment.applied()) {
            throw new OrderClosed();
        }
        return payment;
    }

    private Payment bookPayment(Notice notice, @Nullable Order order) {
        boolean applied = false;
        if (order != null && order.cents() == notice.cents() && orders.move(order.number(), OrderState.PAID)) {
            applied = true;
            events.publishEvent(new OrderPaid(order.number(), order.buyer(), order.cents()));
        }
        db.sql("INSERT INTO payment (id, order_number, cents, applied, refunded) VALUES (?, ?, ?, ?, FALSE)")
                .params(notice.payment(), notice.order(), notice.cents(), applied)
                .update();
        return new Payment(notice.payment(), notice.order(), notice.cents(), applied, false);
    }

    private Payment bookRefund(Notice notice) {
        // Thrown, so that the key stays free and the provider's next try runs.
        Payment payment = find(notice.payment())
                .orElseThrow(
                        () -> Refusal.conflict("too-early", "This refund came before its payment. Send it again."));
        db.sql("UPDATE payment SET refunded = TRUE WHERE id = ?")
                .param(payment.id())
                .update();
        if (payment.applied()) {
            ordering.markRefunded(orders.get(payment.orderNumber()));
        }
        return new Payment(payment.id(), payment.orderNumber(), payment.cents(), payment.applied(), true);
    }

    public Optional<Payment> find(String id) {
        return db.sql("SELECT * FROM payment WHERE id = ?")
                .param(id)
                .query(Payment.class)
                .optional();
    }

    public List<Payment> all() {
        return db.sql("SELECT * FROM payment").query(Payment.class).list();
    }
}

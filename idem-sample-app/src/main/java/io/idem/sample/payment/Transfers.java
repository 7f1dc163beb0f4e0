package io.idem.sample.payment;

import static io.idem.sample.provider.Notice.Status.PAID;
import static io.idem.sample.provider.Notice.Status.REFUNDED;

import io.idem.sample.provider.Notice;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** The money that has moved for an order, and the refunds that the provider has been asked for. */
@Repository
public class Transfers {

    /** A payment or a refund. A refund is pending from the shop's request until the provider's word is booked. */
    public record Transfer(Notice notice, boolean pending, boolean refundable) {}

    private final JdbcClient db;

    Transfers(JdbcClient db) {
        this.db = db;
    }

    /** Called before the provider is asked, and by one guarded call at a time. */
    void expect(Notice notice) {
        if (!requested(notice.order()).contains(notice)) {
            db.sql("INSERT INTO transfer_request (order_number, payment, status, cents) VALUES (?, ?, ?, ?)")
                    .params(notice.order(), notice.payment(), notice.status().name(), notice.cents())
                    .update();
        }
    }

    public List<Transfer> of(String order) {
        List<Notice> booked =
                db.sql("SELECT * FROM payment WHERE order_number = ?").param(order).query(Payment.class).list().stream()
                        .flatMap(payment -> payment.refunded()
                                ? Stream.of(payment.as(PAID), payment.as(REFUNDED))
                                : Stream.of(payment.as(PAID)))
                        .toList();
        return Stream.concat(booked.stream(), requested(order).stream())
                .distinct()
                .map(notice -> new Transfer(
                        notice,
                        !booked.contains(notice),
                        booked.contains(notice) && !booked.contains(notice.as(REFUNDED))))
                .toList();
    }

    private List<Notice> requested(String order) {
        return db.sql("SELECT * FROM transfer_request WHERE order_number = ?")
                .param(order)
                .query((row, index) -> new Notice(
                        row.getString("payment"),
                        order,
                        row.getInt("cents"),
                        Notice.Status.valueOf(row.getString("status"))))
                .list();
    }
}

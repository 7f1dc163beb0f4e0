package io.idem.sample.provider;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

/** Takes and refunds money, in books of its own. Like many real ones, it would refund a payment twice if asked twice. */
@Service
public class Provider {

    /** A request has timed out, so the provider may or may not have carried it out. */
    public static final class NoAnswer extends RuntimeException {

        private static final long serialVersionUID = 1;

        public NoAnswer() {
            super("The provider has not answered");
        }
    }

    private record Entry(String id, String orderNumber, int cents, int refunds) {
        Notice as(Notice.Status status) {
            return new Notice(id, orderNumber, cents, status);
        }
    }

    private final JdbcClient db;
    private final Callbacks callbacks;

    Provider(JdbcClient db, Callbacks callbacks) {
        this.db = db;
        this.callbacks = callbacks;
    }

    public Notice charge(String payment, String order, int cents, boolean loseCallback) {
        db.sql("INSERT INTO provider_payment (id, order_number, cents, refunds) VALUES (?, ?, ?, 0)")
                .params(payment, order, cents)
                .update();
        Notice notice = new Notice(payment, order, cents, Notice.Status.PAID);
        if (!loseCallback) {
            callbacks.send(notice);
        }
        return notice;
    }

    public Notice refund(String payment) {
        db.sql("UPDATE provider_payment SET refunds = refunds + 1 WHERE id = ?")
                .param(payment)
                .update();
        Notice notice = find(payment, Notice.Status.REFUNDED).orElseThrow();
        callbacks.send(notice);
        return notice;
    }

    public Optional<Notice> find(String payment, Notice.Status status) {
        return db.sql("SELECT * FROM provider_payment WHERE id = ?")
                .param(payment)
                .query(Entry.class)
                .optional()
                .filter(entry -> status == Notice.Status.PAID || entry.refunds() > 0)
                .map(entry -> entry.as(status));
    }

    /** Every payment, each followed by its refund. */
    public List<Notice> statement() {
        List<Notice> lines = new ArrayList<>();
        for (Entry entry :
                db.sql("SELECT * FROM provider_payment").query(Entry.class).list()) {
            lines.add(entry.as(Notice.Status.PAID));
            if (entry.refunds() > 0) {
                lines.add(entry.as(Notice.Status.REFUNDED));
            }
        }
        return lines;
    }
}

package io.idem.sample.reconciliation;

import static io.idem.sample.provider.Notice.Status.PAID;
import static io.idem.sample.provider.Notice.Status.REFUNDED;

import io.idem.Idempotent;
import io.idem.KeyScope;
import io.idem.WhenInDoubt;
import io.idem.sample.order.OrderState;
import io.idem.sample.order.Orders;
import io.idem.sample.payment.Payment;
import io.idem.sample.payment.Payments;
import io.idem.sample.payment.Refunds;
import io.idem.sample.provider.Notice;
import io.idem.sample.provider.Provider;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.stereotype.Service;

/** Compares the provider's statement with the shop's books. The shop is small, so each run reads all of both. */
@Service
class Reconciliation {

    private static final Logger log = LoggerFactory.getLogger(Reconciliation.class);

    record Report(int repaired, int refunded, int queued) {}

    private final Provider provider;
    private final Payments payments;
    private final Orders orders;
    private final Refunds refunds;
    private final LookAlikes lookAlikes;
    private final ReviewQueue queue;

    Reconciliation(
            Provider provider,
            Payments payments,
            Orders orders,
            Refunds refunds,
            LookAlikes lookAlikes,
            ReviewQueue queue) {
        this.provider = provider;
        this.payments = payments;
        this.orders = orders;
        this.refunds = refunds;
        this.lookAlikes = lookAlikes;
        this.queue = queue;
    }

    /** The key makes one run of each period, and the lock keeps a slow run apart from the next. Each step can be repeated. */
    @Idempotent(
            name = "reconcile",
            key = "#period",
            scope = KeyScope.GLOBAL,
            lock = "'reconciliation'",
            waitFor = "0s",
            whenInDoubt = WhenInDoubt.RERUN,
            retention = "1d")
    Report run(String period) {
        int repaired = 0;
        for (Notice line : provider.statement()) {
            repaired += repair(line) ? 1 : 0;
        }

        // The books before the statement, so that a payment which arrives in between is not missed in the statement.
        List<Payment> books = payments.all();
        Set<Notice> statement = Set.copyOf(provider.statement());
        List<ReviewQueue.Case> cases = new ArrayList<>(lookAlikes.find());
        int refunded = 0;
        for (Payment payment : books) {
            if (!statement.contains(payment.as(PAID))) {
                cases.add(about("payment:", payment, "Not in the statement", "The provider knows no such payment."));
            } else if (!payment.applied() && !payment.refunded() && isKept(payment, statement)) {
                if (!isOwedBack(payment, books, statement)) {
                    cases.add(about("payment:", payment, "Payment fits no order", mismatch(payment)));
                } else if (refund(payment)) {
                    queue.close("refund:" + payment.id());
                    refunded++;
                } else {
                    cases.add(about("refund:", payment, "Refund failed", "Each run tries again."));
                }
            }
        }
        return new Report(repaired, refunded, queue.addNew(cases));
    }

    /** Books a line whose callback was lost. */
    private boolean repair(Notice line) {
        boolean booked = payments.find(line.payment())
                .filter(payment -> line.status() == PAID || payment.refunded())
                .isPresent();
        try {
            if (!booked) {
                payments.book(line);
            }
            return !booked;
        } catch (DuplicateKeyException callbackCameAfterAll) {
            return false;
        } catch (RuntimeException e) {
            log.warn("Payment {} was not booked, and is left to the next run", line.payment(), e);
            return false;
        }
    }

    /** One that fails must not keep the others from their money. */
    private boolean refund(Payment payment) {
        try {
            payments.book(refunds.refund(payment.id()));
            return true;
        } catch (RuntimeException e) {
            log.warn("Payment {} was not refunded, and is left to the next run", payment.id(), e);
            return false;
        }
    }

    /** Its order is cancelled, or has been paid by another payment. */
    private boolean isOwedBack(Payment payment, List<Payment> books, Set<Notice> statement) {
        return books.stream().anyMatch(other -> payment.doubles(other) && isKept(other, statement))
                || orders.find(payment.orderNumber())
                        .filter(order -> order.state() == OrderState.CANCELLED)
                        .isPresent();
    }

    /** The provider may have refunded it since the books were repaired. */
    private static boolean isKept(Payment payment, Set<Notice> statement) {
        return statement.contains(payment.as(PAID)) && !statement.contains(payment.as(REFUNDED));
    }

    private String mismatch(Payment payment) {
        return orders.find(payment.orderNumber())
                .map(order -> "The order costs " + order.cents() + " cents and is " + order.state() + ".")
                .orElse("There is no such order.");
    }

    private static ReviewQueue.Case about(String prefix, Payment payment, String kind, String why) {
        return ReviewQueue.Case.open(
                prefix + payment.id(),
                kind,
                "Payment %s of %d cents for order %s. %s"
                        .formatted(payment.id(), payment.cents(), payment.orderNumber(), why));
    }
}

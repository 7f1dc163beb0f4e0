package io.idem.sample.payment;

import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.KeyScope;
import io.idem.WhenInDoubt;
import io.idem.sample.order.Order;
import io.idem.sample.order.OrderState;
import io.idem.sample.order.Ordering;
import io.idem.sample.provider.Notice;
import io.idem.sample.provider.Provider;
import io.idem.sample.web.Refusal;
import org.springframework.stereotype.Service;

/** Charges for an order and books the charge. A charge ends booked or refunded, also if the buyer never comes back. */
@Service
class Paying {

    private final Ordering ordering;
    private final Payments payments;
    private final Refunds refunds;
    private final Provider provider;
    private final Idempotency idempotency;

    Paying(Ordering ordering, Payments payments, Refunds refunds, Provider provider, Idempotency idempotency) {
        this.ordering = ordering;
        this.payments = payments;
        this.refunds = refunds;
        this.provider = provider;
        this.idempotency = idempotency;
    }

    /**
     * An order is paid once, so its number is the key, whichever tab or page asks. No rollback can undo a charge, so the
     * charge is a step. The payment's id is the step's key, so a retry can ask the provider for it before it charges.
     */
    @Idempotent(
            name = "pay",
            key = "#number",
            fingerprint = "#number",
            scope = KeyScope.CALLER,
            retention = "forever",
            whenInDoubt = WhenInDoubt.RERUN, // a booking that runs again finds its payment, and changes nothing
            finishAfter = "${shop.payment.finish-after}")
    Payment pay(String number, boolean loseAnswer) {
        Notice charge = idempotency
                .step("charge", Notice.class)
                .recover(key -> provider.find(key, Notice.Status.PAID))
                .notDoneFor(Refusal.class) // an order in the wrong state is refused before the charge
                .whenInDoubt(WhenInDoubt.RERUN) // a refund that has failed may be sent again
                .undoFor(OrderClosed.class, (key, made) -> giveBack(made))
                .run(key -> charge(key, number, loseAnswer));
        return payments.apply(charge);
    }

    private Notice charge(String payment, String number, boolean loseAnswer) {
        // This is part of the step, since the charge's own callback may move the order on before a retry.
        Order order = ordering.moveTo(number, OrderState.PAYING);
        Notice charge = provider.charge(payment, number, order.cents(), loseAnswer);
        if (loseAnswer) {
            throw new Provider.NoAnswer();
        }
        return charge;
    }

    /** Staff or the reconciliation may refund the same charge, so the refund's key is the payment, and not the undo's key. */
    private void giveBack(Notice charge) {
        payments.book(charge);
        payments.book(refunds.refund(charge.payment()));
    }
}

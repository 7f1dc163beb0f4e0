package io.idem.sample.payment;

import io.idem.sample.provider.Notice;

/** Money that came in. It is {@code applied} if it is the payment that paid its order. */
public record Payment(String id, String orderNumber, int cents, boolean applied, boolean refunded) {

    public Notice as(Notice.Status status) {
        return new Notice(id, orderNumber, cents, status);
    }

    /** Whether this pays again for what the other has paid. */
    public boolean doubles(Payment other) {
        return !applied
                && other.applied
                && !other.refunded
                && orderNumber.equals(other.orderNumber)
                && cents == other.cents;
    }
}

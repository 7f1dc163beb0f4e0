package io.idem.sample.payment;

/** The order was cancelled, or paid in another way, while its charge was under way. No retry can change that. */
final class OrderClosed extends RuntimeException {

    private static final long serialVersionUID = 1;
}

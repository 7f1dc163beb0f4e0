package io.idem.tests.messaging;

import java.util.UUID;

public record PaymentReceived(String paymentId, int cents) {

    static PaymentReceived fresh() {
        return new PaymentReceived(UUID.randomUUID().toString(), 100);
    }

    /** Another request under the same key, which is a lasting refusal. */
    PaymentReceived withOtherAmount() {
        return new PaymentReceived(paymentId, cents + 1);
    }

    String json() {
        return "{\"paymentId\": \"%s\", \"cents\": %d}".formatted(paymentId, cents);
    }
}

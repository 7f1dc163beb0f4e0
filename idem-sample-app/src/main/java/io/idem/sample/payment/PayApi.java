package io.idem.sample.payment;

import io.idem.sample.order.Orders;
import io.idem.sample.provider.Provider;
import io.idem.sample.web.Refusal;
import java.security.Principal;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Checks whose order it is. The finisher stores no credentials, so the guarded method is in {@link Paying}. */
@RestController
class PayApi {

    private final Orders orders;
    private final Paying paying;

    PayApi(Orders orders, Paying paying) {
        this.orders = orders;
        this.paying = paying;
    }

    /** With {@code loseAnswer}, the provider takes the money, and neither its answer nor its callback arrives. */
    @PostMapping("/api/orders/{number}/pay")
    Payment pay(
            @PathVariable String number, @RequestParam(defaultValue = "false") boolean loseAnswer, Principal buyer) {
        return paying.pay(orders.get(number, buyer).number(), loseAnswer);
    }

    @ExceptionHandler(OrderClosed.class)
    ErrorResponse tooLate() {
        return Refusal.conflict(
                "order-closed",
                "The order has meanwhile been cancelled or paid in another way, so you get this payment back.");
    }

    /** A buyer who read "failed" might order again, while the finisher completes this payment. */
    @ExceptionHandler(Provider.NoAnswer.class)
    ProblemDetail notYet() {
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.GATEWAY_TIMEOUT, "The provider has not answered. The shop finishes this payment by itself.");
    }
}

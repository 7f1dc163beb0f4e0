package io.idem.tests.recipes;

// docs:payment
import com.stripe.exception.CardException;
import com.stripe.exception.StripeException;
import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceException;
import java.util.UUID;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;

@RestController
class Payments {

    record Purchase(String sku, String card) {}

    record Receipt(UUID payment, long cents) {}

    @ResponseStatus(HttpStatus.GONE)
    static class SoldOut extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Idempotency idempotency;
    private final EntityManager db;
    private final Gateway gateway;

    Payments(Idempotency idempotency, EntityManager db, Gateway gateway) {
        this.idempotency = idempotency;
        this.db = db;
        this.gateway = gateway;
    }

    @PostMapping("/payments")
    @Idempotent(finishAfter = "${payments.finish-after}") // if no retry comes, idem sends one
    @Transactional(rollbackFor = StripeException.class)
    Receipt pay(@RequestBody Purchase purchase) throws StripeException {
        Product product = db.find(Product.class, purchase.sku());
        if (product == null) {
            throw new ResponseStatusException(HttpStatus.NOT_FOUND);
        }
        Gateway.Charge charge = idempotency
                .step("charge", Gateway.Charge.class)
                .notDoneFor(CardException.class) // a declined card was not charged
                .recover(gateway::find) // after a lost answer, look for the charge
                .whenInDoubt(WhenInDoubt.RERUN) // Stripe honours keys, so a charge or refund may be sent again
                .undoFor(SoldOut.class, gateway::refund)
                .run(key -> gateway.charge(key, purchase.card(), product.cents, purchase.sku()));
        takeFromStock(purchase.sku());
        Payment payment = new Payment(purchase.sku(), charge.id(), charge.cents());
        db.persist(payment);
        return new Receipt(payment.id, payment.cents);
    }

    private void takeFromStock(String sku) {
        int taken = db.createQuery("UPDATE Product SET stock = stock - 1 WHERE sku = :sku AND stock > 0")
                .setParameter("sku", sku)
                .executeUpdate();
        if (taken == 0) {
            throw new SoldOut();
        }
    }
}

@RestControllerAdvice
class PaymentFailures {

    @ExceptionHandler(CardException.class)
    @ResponseStatus(HttpStatus.PAYMENT_REQUIRED)
    void declined() {}

    // A 503 tells the client to send the same key again, and lets the finisher go on.
    @ExceptionHandler({StripeException.class, DataAccessException.class, PersistenceException.class})
    @ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
    void tryAgain(Exception failure) {
        LoggerFactory.getLogger(getClass()).warn("A payment is not finished", failure);
    }
}
// docs:end

package io.idem.tests.recipes;

import com.stripe.exception.CardException;
import com.stripe.exception.StripeException;
import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import io.idem.tests.recipes.Gateway.Charge;
import io.idem.tests.recipes.Payments.Purchase;
import jakarta.persistence.EntityManager;
import java.util.List;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** The mistakes that the payment recipe warns of, and the right ways that {@link Payments} does not show. */
@RestController
class PaymentTraps {

    private final Idempotency idempotency;
    private final EntityManager db;
    private final Gateway gateway;

    PaymentTraps(Idempotency idempotency, EntityManager db, Gateway gateway) {
        this.idempotency = idempotency;
        this.db = db;
        this.gateway = gateway;
    }

    @PostMapping("/traps/early-row")
    // docs:trap-early-row
    @Idempotent
    @Transactional // wrong: a checked exception commits
    void payWithEarlyRow(@RequestBody Purchase purchase) throws StripeException {
        Payment payment = new Payment(purchase.sku(), null, 0);
        db.persist(payment);
        Charge charge = chargeStep("charge", purchase);
        payment.charge = charge.id();
        payment.cents = charge.cents();
    }
    // docs:end

    @PostMapping("/traps/early-row-rolled-back")
    @Idempotent
    @Transactional(rollbackFor = StripeException.class)
    void payWithEarlyRowAndRollback(@RequestBody Purchase purchase) throws StripeException {
        payWithEarlyRow(purchase);
    }

    @PostMapping("/traps/new-id")
    @Idempotent
    @Transactional(rollbackFor = StripeException.class)
    void payWithNewId(@RequestBody Purchase purchase) throws StripeException {
        long cents = priceOf(purchase);
        // docs:trap-new-id
        Payment payment = new Payment(); // wrong: each try has another id, and sends it to Stripe
        Charge charge = idempotency
                .step("charge", Charge.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .run(key -> gateway.charge(key, purchase.card(), cents, "Payment " + payment.id));
        // docs:end
        book(purchase, charge);
    }

    @PostMapping("/traps/new-price")
    @Idempotent
    @Transactional(rollbackFor = StripeException.class)
    void payAtTodaysPrice(@RequestBody Purchase purchase) throws StripeException {
        Product product = db.find(Product.class, purchase.sku());
        // docs:trap-new-price
        Charge charge = chargeStep("charge", purchase);
        db.persist(new Payment(purchase.sku(), charge.id(), product.cents)); // wrong: use charge.cents()
        // docs:end
    }

    @PostMapping("/traps/loop-by-sku")
    @Idempotent
    @Transactional(rollbackFor = StripeException.class)
    void payLinesBySku(@RequestBody List<Purchase> lines) throws StripeException {
        // docs:trap-loop
        for (Purchase line : lines) {
            book(line, chargeStep("charge:" + line.sku(), line)); // wrong: two lines can have one sku
        }
        // docs:end
    }

    @PostMapping("/traps/loop-by-position")
    @Idempotent
    @Transactional(rollbackFor = StripeException.class)
    void payLinesByPosition(@RequestBody List<Purchase> lines) throws StripeException {
        // docs:loop-by-position
        for (int i = 0; i < lines.size(); i++) {
            book(lines.get(i), chargeStep("charge:" + i, lines.get(i)));
        }
        // docs:end
    }

    private Charge chargeStep(String name, Purchase purchase) throws StripeException {
        long cents = priceOf(purchase);
        return idempotency
                .step(name, Charge.class)
                .notDoneFor(CardException.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .run(key -> gateway.charge(key, purchase.card(), cents, purchase.sku()));
    }

    private long priceOf(Purchase purchase) {
        return db.find(Product.class, purchase.sku()).cents;
    }

    private void book(Purchase purchase, Charge charge) {
        db.persist(new Payment(purchase.sku(), charge.id(), charge.cents()));
    }
}

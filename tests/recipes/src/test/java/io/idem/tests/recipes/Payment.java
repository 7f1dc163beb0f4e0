package io.idem.tests.recipes;

// docs:payment-entity
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.UUID;

@Entity
class Payment {
    @Id
    UUID id = UUID.randomUUID();

    String sku;
    String charge;
    long cents;

    Payment() {}

    Payment(String sku, String charge, long cents) {
        this.sku = sku;
        this.charge = charge;
        this.cents = cents;
    }
}
// docs:end

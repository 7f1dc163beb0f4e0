package io.idem.tests.recipes;

// docs:payment-product
import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Product {
    @Id
    String sku;

    long cents;
    int stock;
}
// docs:end

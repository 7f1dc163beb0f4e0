package example;

import io.idem.Idempotent;
import io.idem.KeySource;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class PurchaseController {

    private final Purchases purchases;

    PurchaseController(Purchases purchases) {
        this.purchases = purchases;
    }

    @PostMapping("/purchases")
    @Idempotent
    @Transactional
    ResponseEntity<Purchase> buy(@RequestParam String sku, @RequestParam(defaultValue = "false") boolean busy) {
        Purchase purchase = purchases.add(sku); // JPA and MyBatis, in one transaction with the record
        return busy ? ResponseEntity.status(503).build() : ResponseEntity.ok(purchase);
    }

    @PostMapping("/checkout")
    @Idempotent(name = "checkout", source = KeySource.TOKEN, lock = "#sku")
    void checkout(@RequestParam String sku) {}

    @PostMapping({"/plain", "/gateway/orders"})
    void plain() {}
}

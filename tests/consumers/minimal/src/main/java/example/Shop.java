package example;

import io.idem.Idempotent;
import java.util.UUID;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
@RestController
class Shop {

    record NewOrder(String sku, int quantity) {}

    record Order(UUID id, String sku) {}

    // docs:first
    @PostMapping("/orders")
    @Idempotent // once per Idempotency-Key header
    @Transactional // the saved answer commits together with your rows
    Order place(@RequestBody NewOrder order) {
        return new Order(UUID.randomUUID(), order.sku());
    }
    // docs:end
}

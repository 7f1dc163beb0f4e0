package io.idem.tests.guide;

// docs:getting-started
import io.idem.Idempotent;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class OrderController {

    record NewOrder(String sku) {}

    record Order(String id, String sku) {}

    private final JdbcClient db;

    OrderController(JdbcClient db) {
        this.db = db;
    }

    @PostMapping("/orders")
    @Idempotent
    @Transactional
    Order place(@RequestBody NewOrder request) {
        Order order = new Order(UUID.randomUUID().toString(), request.sku());
        db.sql("INSERT INTO orders VALUES (:id, :sku)").paramSource(order).update();
        return order;
    }
}
// docs:end

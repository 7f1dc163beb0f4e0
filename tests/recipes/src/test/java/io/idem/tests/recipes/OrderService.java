package io.idem.tests.recipes;

// docs:service
import io.idem.Idempotent;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class OrderService {

    private final JdbcClient db;

    OrderService(JdbcClient db) {
        this.db = db;
    }

    @Idempotent(name = "place-order") // once per Idempotency-Key of the current request
    @Transactional
    String place(String sku) {
        String id = UUID.randomUUID().toString();
        db.sql("INSERT INTO orders VALUES (?, ?)").params(id, sku).update();
        return id;
    }
}
// docs:end

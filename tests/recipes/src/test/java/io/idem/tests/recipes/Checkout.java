package io.idem.tests.recipes;

// docs:checkout
import io.idem.Idempotent;
import io.idem.KeySource;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Controller;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseBody;

@Controller
class Checkout {

    private final JdbcClient db;

    Checkout(JdbcClient db) {
        this.db = db;
    }

    @GetMapping("/checkout")
    String form() {
        return "checkout";
    }

    @PostMapping("/checkout")
    @Idempotent(name = "checkout", source = KeySource.TOKEN)
    @Transactional
    String submit(@RequestParam String sku) {
        String id = UUID.randomUUID().toString();
        db.sql("INSERT INTO orders VALUES (?, ?)").params(id, sku).update();
        return "redirect:/orders/" + id; // so that a reload posts nothing
    }

    @GetMapping("/orders/{id}")
    @ResponseBody
    String order(@PathVariable UUID id) {
        return "Your order is " + id;
    }
}
// docs:end

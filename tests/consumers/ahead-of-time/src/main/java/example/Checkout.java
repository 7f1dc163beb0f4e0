package example;

import io.idem.Idempotent;
import io.idem.KeySource;
import java.util.UUID;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
public class Checkout {

    public static void main(String[] arguments) {
        SpringApplication.run(Checkout.class, arguments);
    }

    public record Charge(UUID id) {}

    @Service
    public static class Gateway {
        @Idempotent(name = "charge", key = "#order")
        public Charge charge(String order) {
            return new Charge(UUID.randomUUID());
        }
    }

    @RestController
    public static class Orders {
        private final Gateway gateway;

        public Orders(Gateway gateway) {
            this.gateway = gateway;
        }

        @PostMapping("/checkout")
        @Idempotent(name = "checkout", source = KeySource.TOKEN)
        @Transactional
        public String checkout() {
            return gateway.charge("order 1").id() + " " + UUID.randomUUID();
        }
    }
}

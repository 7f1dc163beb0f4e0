package io.idem.tests.recipes;

// docs:service-controller
import java.util.Map;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
record OrderController(OrderService orders) {

    @PostMapping("/orders")
    Map<String, String> place(@RequestParam String sku) {
        return Map.of("id", orders.place(sku));
    }
}
// docs:end

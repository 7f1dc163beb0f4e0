package io.idem.sample.order;

import io.idem.Idempotent;
import io.idem.sample.stock.Product;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.net.URI;
import java.security.Principal;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class OrderApi {

    /** A page sends {@code seen}, so that its buyer is asked before a second order. */
    record NewOrder(
            @NotNull @Pattern(regexp = Product.SKU_FORMAT) String sku,
            @Min(1) @Max(99) @Nullable Integer quantity,
            @Nullable Integer seen) {}

    private final Ordering ordering;
    private final Orders orders;
    private final OrderNumbers numbers;

    OrderApi(Ordering ordering, Orders orders, OrderNumbers numbers) {
        this.ordering = ordering;
        this.orders = orders;
        this.numbers = numbers;
    }

    /** With {@code waitFor}, a click that arrives during the first gets its answer too, and not {@code in-flight}. */
    @PostMapping("/api/orders")
    @Idempotent(name = "place-order", waitFor = "10s", lock = "'orders:' + #buyer.name + ':' + #request.sku")
    @Transactional
    ResponseEntity<Order> place(@Valid @RequestBody NewOrder request, Principal buyer) {
        int quantity = Objects.requireNonNullElse(request.quantity(), 1);
        Order order = ordering.place(numbers.next(), buyer, request.sku(), quantity, request.seen());
        return ResponseEntity.created(URI.create("/api/orders/" + order.number()))
                .body(order);
    }

    @GetMapping("/api/orders")
    List<Order> list(Principal buyer) {
        return orders.of(buyer);
    }

    @GetMapping("/api/orders/{number}")
    Order get(@PathVariable String number, Principal buyer) {
        return orders.get(number, buyer);
    }

    @PostMapping("/api/orders/{number}/cancel")
    Order cancel(@PathVariable String number, Principal buyer) {
        return ordering.cancel(orders.get(number, buyer));
    }

    @PostMapping("/api/staff/orders/{number}/ship")
    Order ship(@PathVariable String number) {
        return ordering.moveTo(number, OrderState.SHIPPED);
    }
}

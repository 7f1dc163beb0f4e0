package io.idem.sample.order;

import io.idem.sample.stock.Product;
import io.idem.sample.stock.Products;
import io.idem.sample.stock.Stock;
import io.idem.sample.web.Refusal;
import java.security.Principal;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
@Transactional
public class Ordering {

    /** The code of the refusal that asks "order this again?". */
    public static final String ORDER_AGAIN = "order-again";

    private static final Duration RECENT = Duration.ofMinutes(30);

    private final Orders orders;
    private final Products products;
    private final Stock stock;
    private final Clock clock;

    Ordering(Orders orders, Products products, Stock stock, Clock clock) {
        this.orders = orders;
        this.products = products;
        this.stock = stock;
        this.clock = clock;
    }

    /**
     * The caller holds the lock on this buyer and product, so no other order comes between these checks and the commit.
     *
     * @param seen how many earlier orders of this product the buyer was shown. A plain "yes" could be sent from two tabs,
     *     and a count is good for one order. Null for a program, whose new key means a new order
     */
    public Order place(String number, Principal buyer, String sku, int quantity, @Nullable Integer seen) {
        Product product = products.get(sku);
        List<Order> earlier = orders.of(buyer.getName(), sku);
        Order order = new Order(
                number,
                buyer.getName(),
                sku,
                quantity,
                quantity * product.cents(),
                OrderState.CREATED,
                clock.instant());
        // First, so that a duplicate of the order that took the last item is found as one, and not told "sold out".
        orders.insert(order, seen != null && seen > 0);

        Integer limit = product.perBuyer();
        if (limit != null && quantity + itemsIn(earlier) > limit) {
            throw Refusal.conflict("over-limit", "This product is limited to " + limit + " per buyer.");
        }
        if (seen != null && seen != earlier.size() && earlier.stream().anyMatch(this::isUnpaidOrRecent)) {
            throw Refusal.conflict(ORDER_AGAIN, "The buyer has an unpaid or recent order of this product.");
        }
        stock.take(sku, quantity);
        return order;
    }

    private static int itemsIn(List<Order> orders) {
        return orders.stream()
                .filter(order -> order.state() != OrderState.CANCELLED)
                .mapToInt(Order::quantity)
                .sum();
    }

    private boolean isUnpaidOrRecent(Order order) {
        return switch (order.state()) {
            case CREATED, PAYING -> true;
            case PAID, SHIPPED -> order.placedAt().plus(RECENT).isAfter(clock.instant());
            case CANCELLED, REFUNDED -> false;
        };
    }

    /** Needs no key: only the call that moves the order puts its items back. */
    public Order cancel(Order order) {
        if (orders.move(order.number(), OrderState.CANCELLED)) {
            products.addStock(order.sku(), order.quantity());
        }
        return require(order.number(), OrderState.CANCELLED);
    }

    public Order moveTo(String number, OrderState state) {
        orders.move(number, state);
        return require(number, state);
    }

    private Order require(String number, OrderState state) {
        Order order = orders.find(number).orElseThrow(() -> Refusal.notFound("such order"));
        if (order.state() != state) {
            throw Refusal.conflict(
                    "wrong-state",
                    "The order is %s, so it cannot be %s."
                            .formatted(
                                    order.state() == OrderState.PAYING
                                            ? "being paid"
                                            : order.state().name().toLowerCase(Locale.ROOT),
                                    state == OrderState.PAYING
                                            ? "paid now"
                                            : state.name().toLowerCase(Locale.ROOT)));
        }
        return order;
    }
}

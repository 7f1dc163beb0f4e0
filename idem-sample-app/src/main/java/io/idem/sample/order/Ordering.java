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
import java.util.stream.Collectors;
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

        requireWithinLimit(product, quantity, earlier);
        if (seen != null && seen != earlier.size() && earlier.stream().anyMatch(this::isUnpaidOrRecent)) {
            throw Refusal.conflict(ORDER_AGAIN, "The buyer has an unpaid or recent order of this product.");
        }
        stock.take(sku, quantity);
        return order;
    }

    /** The refusal names the earlier orders, since a buyer who has gone Back may not know that the first try worked. */
    private static void requireWithinLimit(Product product, int quantity, List<Order> earlier) {
        List<Order> standing =
                earlier.stream().filter(order -> !order.state().isVoid()).toList();
        int items = standing.stream().mapToInt(Order::quantity).sum();
        Integer limit = product.perBuyer();
        if (limit == null || quantity + items <= limit) {
            return;
        }
        String reason = "This product is limited to " + limit + " per buyer.";
        if (!standing.isEmpty()) {
            reason = "You have already ordered %d, in %s %s. %s"
                    .formatted(
                            items,
                            standing.size() == 1 ? "order" : "orders",
                            standing.stream().map(Order::number).collect(Collectors.joining(" and ")),
                            reason);
        }
        throw Refusal.conflict("over-limit", reason);
    }

    private boolean isUnpaidOrRecent(Order order) {
        return switch (order.state()) {
            case CREATED, PAYING -> true;
            case PAID, SHIPPED -> order.placedAt().plus(RECENT).isAfter(clock.instant());
            case CANCELLED, REFUNDED -> false;
        };
    }

    /** A buyer can cancel until the payment begins. */
    public Order cancel(Order order) {
        release(order, List.of(OrderState.CREATED), OrderState.CANCELLED);
        return require(order.number(), OrderState.CANCELLED);
    }

    /** Staff can also cancel an order that is being paid. Its payment then finds the order closed, and is refunded. */
    public Order cancelAsStaff(Order order) {
        release(order, OrderState.CANCELLED.follows(), OrderState.CANCELLED);
        return require(order.number(), OrderState.CANCELLED);
    }

    /** Items that have been shipped are with the buyer, so they do not return to the stock. */
    public void markRefunded(Order order) {
        release(order, List.of(OrderState.PAID), OrderState.REFUNDED);
        orders.move(order.number(), OrderState.REFUNDED);
    }

    /** This needs no key, because only the call that moves the order puts its items back. */
    private void release(Order order, List<OrderState> from, OrderState to) {
        if (orders.move(order.number(), from, to)) {
            products.addStock(order.sku(), order.quantity());
        }
    }

    public Order moveTo(String number, OrderState state) {
        orders.move(number, state);
        return require(number, state);
    }

    private Order require(String number, OrderState state) {
        Order order = orders.get(number);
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

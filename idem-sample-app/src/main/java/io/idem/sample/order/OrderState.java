package io.idem.sample.order;

import java.util.List;

/** Each state, with those that an order can reach it from. */
public enum OrderState {
    CREATED,
    /** The provider has been asked for the money, so the order can be neither cancelled nor paid again. */
    PAYING,
    PAID,
    SHIPPED,
    CANCELLED,
    REFUNDED;

    List<OrderState> follows() {
        return switch (this) {
            case CREATED -> List.of();
            case PAYING, CANCELLED -> List.of(CREATED);
            case PAID -> List.of(CREATED, PAYING);
            case SHIPPED -> List.of(PAID);
            case REFUNDED -> List.of(PAID, SHIPPED);
        };
    }
}

package io.idem.sample.order;

import java.util.List;

/** Each state, with those that an order can reach it from. */
public enum OrderState {
    CREATED,
    /** The provider has been asked for the money, so the buyer can neither cancel the order nor pay again. */
    PAYING,
    PAID,
    SHIPPED,
    CANCELLED,
    REFUNDED;

    public boolean isUnpaid() {
        return this == CREATED || this == PAYING;
    }

    /** Whether the sale is off, so that the order counts for nothing. */
    public boolean isVoid() {
        return this == CANCELLED || this == REFUNDED;
    }

    List<OrderState> follows() {
        return switch (this) {
            case CREATED -> List.of();
            case PAYING -> List.of(CREATED);
            case PAID, CANCELLED -> List.of(CREATED, PAYING);
            case SHIPPED -> List.of(PAID);
            case REFUNDED -> List.of(PAID, SHIPPED);
        };
    }
}

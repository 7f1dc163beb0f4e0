package io.idem.sample.order;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.time.Instant;

/** An order, as its buyer sees it. */
public record Order(
        String number,
        String buyer,
        String sku,
        int quantity,
        int cents,
        OrderState state,
        @JsonIgnore Instant placedAt) {}

package io.idem.sample.provider;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Positive;
import jakarta.validation.constraints.Size;

/** What the provider says about a payment, in a callback or a line of its statement. */
@JsonIgnoreProperties(ignoreUnknown = true)
public record Notice(
        @NotBlank @Size(max = 64) String payment,
        @NotBlank @Size(max = 26) String order,
        @Positive int cents,
        @NotNull Status status) {

    public enum Status {
        PAID,
        REFUNDED
    }

    public Notice as(Status other) {
        return new Notice(payment, order, cents, other);
    }
}

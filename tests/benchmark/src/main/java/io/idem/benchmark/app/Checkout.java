package io.idem.benchmark.app;

import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Charges in a step, and then books. On a node whose bookings fail, each call is left for the finisher. */
@Service
public class Checkout {

    private final Idempotency idempotency;
    private final JdbcTemplate jdbc;
    private final boolean bookingsFail;

    Checkout(Idempotency idempotency, JdbcTemplate jdbc, @Value("${bookings-fail:false}") boolean bookingsFail) {
        this.idempotency = idempotency;
        this.jdbc = jdbc;
        this.bookingsFail = bookingsFail;
    }

    @Idempotent(name = "checkout", key = "#key", finishAfter = "1s", whenInDoubt = WhenInDoubt.RERUN)
    @Transactional
    public String pay(String key) {
        String charge = idempotency.step("charge", String.class).run(stepKey -> stepKey);
        if (bookingsFail) {
            throw new CannotAcquireLockException("The booking has failed");
        }
        jdbc.update(
                "INSERT INTO orders (request_key, customer, address, total_cents) VALUES (?, ?, '', 1)", key, charge);
        return charge;
    }
}

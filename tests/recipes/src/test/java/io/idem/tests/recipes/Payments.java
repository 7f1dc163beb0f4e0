package io.idem.tests.recipes;

// docs:payment
import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;
import org.springframework.web.server.ResponseStatusException;

@RestController
class Payments {

    record Payment(String order, long cents) {}

    record Charge(String id) {}

    private final Idempotency idempotency;
    private final JdbcClient db;
    private final RestClient provider;

    Payments(Idempotency idempotency, JdbcClient db, RestClient.Builder http, @Value("${provider.url}") String url) {
        this.idempotency = idempotency;
        this.db = db;
        this.provider = http.baseUrl(url).build();
    }

    @PostMapping("/payments")
    @Idempotent
    @Transactional
    Charge pay(@RequestBody Payment payment) {
        Charge charge = idempotency
                .step("charge", Charge.class)
                .whenInDoubt(WhenInDoubt.RERUN) // only if the provider honours keys
                .run(key -> charge(key, payment));
        db.sql("INSERT INTO payment VALUES (?, ?, ?)")
                .params(charge.id(), payment.order(), payment.cents())
                .update();
        return charge;
    }

    private Charge charge(String key, Payment payment) {
        return provider.post()
                .uri("/charges")
                .header("Idempotency-Key", key)
                .body(payment)
                .retrieve()
                .onStatus(status -> status.value() == 402, (request, response) -> {
                    throw new ResponseStatusException(HttpStatus.PAYMENT_REQUIRED);
                })
                .body(Charge.class);
    }

    // A 503 tells the client to send the same key again.
    @ExceptionHandler({ResourceAccessException.class, HttpServerErrorException.class, DataAccessException.class})
    @ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
    void tryAgain(Exception failure) {
        LoggerFactory.getLogger(getClass()).warn("A payment is not finished", failure);
    }
}
// docs:end

package io.idem.chaos;

import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.server.ResponseStatusException;

/** The handlers under test that charge at the gateway, and then book the charge's id. */
@RestController
class Charges {

    static final Duration PATIENCE = Duration.ofSeconds(3);

    static final String FINISH_AFTER = "500ms";

    /** An order's first step is in the gateway's ledger too, under the order's key and this. */
    static final String RESERVATION = "-reservation";

    private final JdbcTemplate jdbc;
    private final Idempotency idempotency;
    private final RestClient gateway;
    private final Sdk sdk;

    Charges(JdbcTemplate jdbc, Idempotency idempotency, RestClient.Builder builder, Environment settings) {
        this.jdbc = jdbc;
        this.idempotency = idempotency;
        this.gateway = builder.baseUrl(settings.getRequiredProperty("gateway")).build();
        this.sdk = new Sdk(settings.getRequiredProperty("gateway"));
    }

    /** One order in a hundred, which the checker can tell by its key. */
    static boolean failsAfterItsCharge(String key) {
        return key.hashCode() % 100 == 0;
    }

    /** Default settings, and nothing that helps idem. */
    @PostMapping("/charging")
    @Idempotent
    @Transactional
    public String charging(@RequestHeader(Payments.KEY) String key) {
        String charge = post("/charges/" + key + "/" + LedgerGateway.now());
        return book(key, charge, failsAfterItsCharge(key) && charge.endsWith("#1"));
    }

    @PostMapping("/stepping")
    @Idempotent
    @Transactional
    public String stepping(@RequestHeader(Payments.KEY) String key) {
        long begun = LedgerGateway.now();
        AtomicLong meantAt = new AtomicLong(begun);
        AtomicBoolean resumed = new AtomicBoolean(true);
        idempotency.step("reserve").whenInDoubt(WhenInDoubt.RERUN).run(stepKey -> post("/reservations/" + stepKey));
        String charge = idempotency
                .step("charge", String.class)
                .recover(() -> {
                    resumed.set(false);
                    return lookUp(key, meantAt);
                })
                .run(stepKey -> {
                    resumed.set(false);
                    return post("/charges/" + key + "/" + meantAt);
                });
        if (resumed.get()) {
            Milestone.STEP_RESUMED.report();
        }
        return book(key, charge, ThreadLocalRandom.current().nextInt(10) == 0);
    }

    @PostMapping("/sdk")
    @Idempotent
    @Transactional
    public String throughSdk(@RequestHeader(Payments.KEY) String key) {
        String charge = idempotency
                .step("charge", String.class)
                .notDoneFor(Sdk.Unreachable.class)
                .run(stepKey -> sdk.charge(key));
        return book(key, charge, ThreadLocalRandom.current().nextInt(10) == 0);
    }

    @PostMapping("/keyed")
    @Idempotent
    @Transactional
    public String keyed(@RequestHeader(Payments.KEY) String key) {
        String charge = idempotency
                .step("charge", String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .rerunWindow(Sdk.RERUN_WINDOW)
                .notDoneFor(Sdk.Unreachable.class)
                .run(stepKey -> sdk.charge(key, stepKey));
        return book(key, charge, ThreadLocalRandom.current().nextInt(10) == 0);
    }

    @PostMapping("/order")
    @Idempotent(finishAfter = FINISH_AFTER)
    @Transactional
    public String order(@RequestHeader(Payments.KEY) String key) {
        takeUndoably("reserve", key + RESERVATION);
        String charge = takeUndoably("charge", key);
        if (SoldOut.befalls(key)) {
            throw new SoldOut();
        }
        return book(key, charge, ThreadLocalRandom.current().nextInt(10) == 0);
    }

    private String takeUndoably(String step, String order) {
        return idempotency
                .step(step, String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .undoFor(SoldOut.class, sdk::refund)
                .run(stepKey -> sdk.pay(order, stepKey));
    }

    private Optional<String> lookUp(String key, AtomicLong meantAt) {
        Milestone.STEP_RECOVERED.report();
        String answer = Objects.requireNonNull(
                gateway.get().uri("/look-ups/" + key).retrieve().body(String.class));
        if (answer.startsWith(key)) {
            return Optional.of(answer);
        }
        meantAt.set(Long.parseLong(answer));
        return Optional.empty();
    }

    private String post(String path) {
        return Objects.requireNonNull(
                gateway.post().uri(path).body("pay").retrieve().body(String.class));
    }

    private String book(String key, String charge, boolean fails) {
        jdbc.update("INSERT INTO payment (name, receipt) VALUES (?, ?)", key, charge);
        if (fails) {
            throw new ResponseStatusException(HttpStatus.INTERNAL_SERVER_ERROR, "The booking rolls back");
        }
        return charge;
    }
}

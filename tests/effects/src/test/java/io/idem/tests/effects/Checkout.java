package io.idem.tests.effects;

import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import io.idem.tests.bank.Rig;
import io.idem.tests.effects.Clients.Client;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Pause;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Import;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Handlers for a node that is killed. Each point of a call is a pause, named after the key. */
@RestController
@Import(Clients.class)
class Checkout {

    static final List<String> POINTS = List.of(
            "start", "reserving", "reserved", "between", "charging", "charged", "unbooked", "booked", "committed");

    @Autowired
    private Idempotency idempotency;

    @Autowired
    private Clients clients;

    @Autowired
    private Effects rows;

    @Value("${gateway}")
    private String gateway;

    @PostMapping("/direct")
    @Idempotent(name = "direct")
    @Transactional
    String direct(@RequestHeader("Idempotency-Key") String key, @RequestParam Client client) {
        Rig.afterCommit(() -> Pause.point(key + "committed"));
        rows.add(key);
        clients.post(client, gateway + "/charges/" + key);
        Pause.point(key + "charged");
        return "booked";
    }

    @PostMapping("/steps")
    @Idempotent(name = "steps")
    @Transactional
    String steps(@RequestHeader("Idempotency-Key") String key) {
        Rig.afterCommit(() -> Pause.point(key + "committed"));
        Pause.point(key + "start");
        idempotency.step("reserve").whenInDoubt(WhenInDoubt.RERUN).run(stepKey -> {
            Pause.point(key + "reserving");
            clients.post(Client.REST_CLIENT_FROM_BUILDER, gateway + "/keyed/reserve" + key, stepKey);
            Pause.point(key + "reserved");
        });
        Pause.point(key + "between");
        String url = gateway + "/charges/" + key;
        String charge = idempotency
                .step("charge", String.class)
                .recover(() -> Optional.of(clients.get(Client.REST_CLIENT_FROM_BUILDER, url))
                        .filter(count -> !count.equals("0")))
                .run(stepKey -> {
                    Pause.point(key + "charging");
                    String count = clients.post(Client.REST_CLIENT_FROM_BUILDER, url);
                    Pause.point(key + "charged");
                    return count;
                });
        Pause.point(key + "unbooked");
        rows.add(key);
        Pause.point(key + "booked");
        return charge;
    }

    /** The same, for where calls are leased. */
    @PostMapping("/steps-rerun")
    @Idempotent(name = "steps-rerun", recover = "findBooking")
    @Transactional
    String leasedSteps(@RequestHeader("Idempotency-Key") String key) {
        return steps(key);
    }

    Optional<String> findBooking(String key) {
        return Optional.of("1").filter(found -> rows.count(key) > 0);
    }
}

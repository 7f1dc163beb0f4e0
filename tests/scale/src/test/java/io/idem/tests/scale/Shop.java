package io.idem.tests.scale;

import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Pause;
import java.util.UUID;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Each run adds one effect under its key, and has an answer of its own. */
@RestController
class Shop {

    private final Effects effects;

    Shop(Effects effects) {
        this.effects = effects;
    }

    @Idempotent(name = "order", key = "#key", waitFor = "0s")
    @Transactional
    public String order(String key) {
        return run(key);
    }

    @Idempotent(name = "charge", key = "#key", waitFor = "0s")
    public String charge(String key) {
        return run(key);
    }

    @Idempotent(name = "reserve", key = "#key", lock = "#sku")
    @Transactional
    public String reserve(String key, String sku) {
        return run(key);
    }

    @PostMapping("/checkout")
    @Idempotent(name = "checkout", source = KeySource.TOKEN)
    @Transactional
    public String checkout() {
        return run("checkout");
    }

    private String run(String key) {
        effects.add(key);
        Pause.point(key);
        return UUID.randomUUID().toString();
    }
}

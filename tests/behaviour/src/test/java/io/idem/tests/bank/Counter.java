package io.idem.tests.bank;

import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.WhenInDoubt;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Pause;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/**
 * The bank's handlers. Each adds a row named after the key, unless the test has planned another first run. A call can
 * be paused at its key, before the commit, and at {@link #committed}, just after it.
 */
@RestController
public class Counter {

    private static final String KEY = "Idempotency-Key";

    private final Map<String, Callable<ResponseEntity<String>>> plans = new ConcurrentHashMap<>();
    private final Effects effects;
    private final TransactionTemplate transaction;

    Counter(Effects effects, PlatformTransactionManager manager) {
        this.effects = effects;
        this.transaction = new TransactionTemplate(manager);
    }

    public static String committed(String key) {
        return key + "-committed";
    }

    public void planFirstRun(String key, Callable<ResponseEntity<String>> plan) {
        plans.put(key, plan);
    }

    @PostMapping("/transactional")
    @Idempotent(name = "transactional", unless = "#result.body == 'declined'")
    @Transactional
    public ResponseEntity<String> transactional(@RequestHeader(KEY) String key) throws Exception {
        return run(key);
    }

    @PostMapping("/leased")
    @Idempotent(name = "leased")
    public ResponseEntity<String> leased(@RequestHeader(KEY) String key) throws Exception {
        return run(key);
    }

    @PostMapping("/rerun")
    @Idempotent(name = "rerun", whenInDoubt = WhenInDoubt.RERUN)
    public ResponseEntity<String> rerun(@RequestHeader(KEY) String key) throws Exception {
        return run(key);
    }

    @PostMapping("/recover")
    @Idempotent(name = "recover", recover = "find")
    public ResponseEntity<String> recover(@RequestHeader(KEY) String key) throws Exception {
        return run(key);
    }

    @PostMapping("/transactional-recover")
    @Idempotent(name = "transactional-recover", recover = "find")
    @Transactional
    public ResponseEntity<String> transactionalRecover(@RequestHeader(KEY) String key) throws Exception {
        return run(key);
    }

    @PostMapping("/locked/{resource}")
    @Idempotent(name = "locked-handler", lock = "#resource")
    @Transactional
    public ResponseEntity<String> locked(@RequestHeader(KEY) String key, @PathVariable String resource)
            throws Exception {
        return run(key);
    }

    @PostMapping("/token")
    @Idempotent(name = "form", source = KeySource.TOKEN)
    @Transactional
    public ResponseEntity<String> token(@RequestHeader(KEY) String key) throws Exception {
        return run(key);
    }

    @PostMapping("/unguarded")
    public int unguarded() {
        return effects.total();
    }

    Optional<ResponseEntity<String>> find(String key) {
        return effects.count(key) > 0 ? Optional.of(ResponseEntity.ok(Bank.RECOVERED)) : Optional.empty();
    }

    private ResponseEntity<String> run(String key) throws Exception {
        Callable<ResponseEntity<String>> plan = plans.remove(key);
        if (plan != null) {
            return plan.call();
        }
        transaction.executeWithoutResult(status -> {
            effects.add(key);
            Rig.afterCommit(() -> Pause.point(committed(key)));
            Pause.point(key);
        });
        return ResponseEntity.status(201).body(Keys.fresh());
    }
}

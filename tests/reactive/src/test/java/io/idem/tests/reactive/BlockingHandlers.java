package io.idem.tests.reactive;

import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.tests.support.Keys;
import java.util.List;
import java.util.Optional;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** The twin of {@link ReactiveHandlers}. */
@RestController
@Import(Advice.class)
class BlockingHandlers {

    private final JdbcTemplate jdbc;
    private final TransactionTemplate transaction;
    private final RestClient gateway;
    private final Idempotency idempotency;

    BlockingHandlers(
            JdbcTemplate jdbc,
            TransactionTemplate transaction,
            RestClient.Builder client,
            Idempotency idempotency,
            Environment settings) {
        this.jdbc = jdbc;
        this.transaction = transaction;
        this.gateway = client.requestFactory(new JdkClientHttpRequestFactory())
                .baseUrl(settings.getRequiredProperty("gateway"))
                .build();
        this.idempotency = idempotency;
    }

    @PostMapping({"/transactional", "/v2/transactional"})
    @Idempotent(unless = "#result.body.declined")
    @Transactional
    ResponseEntity<Script.Receipt> transactional(@RequestBody Script script) {
        return run(script);
    }

    @PostMapping("/leased")
    @Idempotent
    ResponseEntity<Script.Receipt> leased(@RequestBody Script script) {
        return run(script);
    }

    @PostMapping("/recover")
    @Idempotent(recover = "find")
    ResponseEntity<Script.Receipt> recovering(@RequestBody Script script) {
        return transaction.execute(status -> run(script));
    }

    Optional<ResponseEntity<Script.Receipt>> find(Script script) {
        return jdbc.queryForList("SELECT name FROM effect WHERE name = ?", String.class, script.order()).stream()
                .findAny()
                .map(name -> ResponseEntity.ok(new Script.Receipt("recovered", false)));
    }

    @PostMapping("/locked")
    @Idempotent(lock = "'account'")
    @Transactional
    ResponseEntity<Script.Receipt> locked(@RequestBody Script script) {
        return run(script);
    }

    @PostMapping("/business")
    @Idempotent(name = "business", key = "#script.order")
    @Transactional
    ResponseEntity<Script.Receipt> business(@RequestBody Script script) {
        return run(script);
    }

    @PostMapping("/token")
    @Idempotent(name = "form", source = KeySource.TOKEN)
    @Transactional
    ResponseEntity<Script.Receipt> token(@RequestBody Script script) {
        return run(script);
    }

    @PostMapping("/any")
    @Idempotent
    String any() {
        return Keys.fresh();
    }

    private ResponseEntity<Script.Receipt> run(Script script) {
        List<String> acts = script.actsOfThisRun();
        acts.forEach(act -> perform(act, script));
        return Script.answerAfter(acts);
    }

    private void perform(String act, Script script) {
        switch (act) {
            case "write" -> jdbc.update("INSERT INTO effect (name) VALUES (?)", script.order());
            case "unique" -> jdbc.update("INSERT INTO only_once (name) VALUES (?)", script.order());
            case "charge" -> charge(script);
            case "step" -> idempotency.step("charge", String.class).run(key -> charge(script));
            case "pause" -> script.pause().join();
            case "hang" -> script.hang().join();
            case "commit-write" -> transaction.executeWithoutResult(status -> perform("write", script));
            case "undo-write" ->
                transaction.executeWithoutResult(status -> {
                    perform("write", script);
                    status.setRollbackOnly();
                });
            case "hang-after-commit" ->
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        script.hang().join();
                    }
                });
            default -> Script.perform(act);
        }
    }

    private String charge(Script script) {
        return gateway.post().uri("/charges/" + script.order()).retrieve().body(String.class);
    }
}

package io.idem.tests.operators;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.idem.Idempotent;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.testservers.Database;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The promise that the start logs for an operation is the one that its calls get. */
@ExtendWith(OutputCaptureExtension.class)
class PromisesTest {

    @Test
    void theListAndTheStartsSummarySayHowEachCallHoldsItsRecord(CapturedOutput log) {
        try (Node node = Node.on(Setup.POSTGRES)
                .with("management.endpoints.web.exposure.include", "idempotency")
                .with("logging.level.io.idem", "info")
                .with("idem.http.rules[0].paths", "/ruled")
                .with("idem.http.rules[0].header", "X-Request-Id")
                .start(Handlers.class, Managers.class)) {
            List<Map<String, String>> listed = JsonPath.read(
                    node.post("/actuator/idempotency/operations")
                            .method("GET")
                            .send()
                            .text(),
                    "$.operations");

            assertThat(listed).hasSize(7).allSatisfy(operation -> {
                String key = Keys.fresh();
                String held = node.post(operation.get("name").substring("POST ".length()) + "?key=" + key)
                        .key(key)
                        .header("X-Request-Id", key)
                        .send()
                        .is("200")
                        .text();
                assertThat(operation.get("promise")).as(operation.get("name")).isEqualTo(held);
            });
            assertThat(listed)
                    .extracting(operation -> operation.get("keySource"))
                    .contains(
                            "the header Idempotency-Key",
                            "the header X-Request-Id, by a path rule",
                            "the business key #key");
            assertThat(log)
                    .contains(
                            "Guarded as transactional: POST /own, POST /ruled.",
                            "Guarded as leased: POST /plain, POST /read-only, POST /supports. Each is leased because the guarded method itself has no @Transactional",
                            "Guarded as leased: POST /unseen. Each is leased because it has inDoubtFor",
                            "Guarded as leased: POST /elsewhere. Each is leased because its transaction is not on");
        }
    }

    static class Managers {

        @Bean
        @Primary
        DataSourceTransactionManager transactionManager(DataSource source) {
            return new DataSourceTransactionManager(source);
        }

        @Bean
        DataSourceTransactionManager archive() {
            return new DataSourceTransactionManager(
                    new DriverManagerDataSource(Database.h2().url(), "sa", ""));
        }
    }

    @RestController
    static class Handlers {
        private final JdbcTemplate jdbc;

        Handlers(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        /** Only a leased call's record is committed while its method runs, and so shows on another connection. */
        private String howItIsHeld(String key) {
            return CompletableFuture.supplyAsync(() -> jdbc.queryForObject(
                                            "SELECT count(*) FROM idem_record WHERE idem_key = ?", Integer.class, key))
                                    .join()
                            == 0
                    ? "transactional"
                    : "leased";
        }

        @PostMapping("/own")
        @Idempotent(key = "#key")
        @Transactional
        String own(@RequestParam String key) {
            return howItIsHeld(key);
        }

        @PostMapping("/ruled")
        @Transactional
        String ruled(@RequestParam String key) {
            return howItIsHeld(key);
        }

        @PostMapping("/plain")
        @Idempotent
        String plain(@RequestParam String key) {
            return howItIsHeld(key);
        }

        @PostMapping("/read-only")
        @Idempotent
        @Transactional(readOnly = true)
        String readOnly(@RequestParam String key) {
            return howItIsHeld(key);
        }

        @PostMapping("/supports")
        @Idempotent
        @Transactional(propagation = Propagation.SUPPORTS)
        String supports(@RequestParam String key) {
            return howItIsHeld(key);
        }

        @PostMapping("/unseen")
        @Idempotent(inDoubtFor = IllegalStateException.class)
        @Transactional
        String unseen(@RequestParam String key) {
            return howItIsHeld(key);
        }

        @PostMapping("/elsewhere")
        @Idempotent
        @Transactional("archive")
        String elsewhere(@RequestParam String key) {
            return howItIsHeld(key);
        }
    }
}

package io.idem.tests.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.Idempotency;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** A database that answers, and would refuse every call, stops the start. */
class RefusingDatabaseTest {

    @ParameterizedTest
    @CsvSource({
        "'SELECT', permission denied for table",
        "'SELECT, INSERT, UPDATE', permission denied for table",
        "ALL, pg_try_advisory_xact_lock"
    })
    void theStartFailsWithTheDatabasesOwnWords(String granted, String words) {
        Database database = DatabaseServer.postgres().newDatabase();
        String user = "u" + Keys.fresh().replace("-", "");
        try (Node admin = Node.on(database.properties()).withoutWeb().start()) {
            admin.bean(JdbcTemplate.class)
                    .execute(
                            "CREATE USER %s PASSWORD 'p'; GRANT %s ON idem_record TO %1$s; GRANT CREATE ON SCHEMA public TO %1$s"
                                    .formatted(user, granted));
            if (granted.equals("ALL")) {
                admin.bean(JdbcTemplate.class)
                        .execute("REVOKE ALL ON FUNCTION pg_try_advisory_xact_lock(bigint) FROM PUBLIC");
            }
        }
        Node.Builder node = Node.on(database.properties())
                .with(Map.of(
                        "spring.datasource.username",
                        user,
                        "spring.datasource.password",
                        "p",
                        "idem.jdbc.initialize-schema",
                        "never"))
                .withoutWeb();

        assertThatThrownBy(node::start).hasMessageContainingAll(words, "idem.jdbc.dialect=standard");
        if (granted.equals("ALL")) {
            try (Node standard = node.with("idem.jdbc.dialect", "standard").start()) {
                assertThat(standard.bean(Idempotency.class)
                                .call("a", "b", null, String.class)
                                .run(() -> "ran"))
                        .isEqualTo("ran");
            }
        }
    }
}

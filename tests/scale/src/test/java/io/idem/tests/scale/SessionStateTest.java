package io.idem.tests.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.Idempotency;
import io.idem.IdempotencyRecords;
import io.idem.jdbc.IdempotencyPurge;
import io.idem.tests.support.Node;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.PgBouncer;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** idem leaves nothing on a connection for the next user of it. */
class SessionStateTest {

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "standard", "sharded"})
    void behindPgBouncerOthersKeepTheirIsolationLevelThroughPurgesAndSearches(String dialect) {
        Database direct = DatabaseServer.postgres().newDatabase();
        Tables.jdbc(direct)
                .execute("ALTER DATABASE " + direct.url().replaceAll(".*/", "")
                        + " SET default_transaction_isolation = serializable");
        try (PgBouncer bouncer = new PgBouncer(direct);
                Node node = Node.on(bouncer.database().properties())
                        .with(Map.of(
                                "idem.jdbc.dialect",
                                dialect,
                                "idem.retention",
                                "1ms",
                                "idem.jdbc.purge-interval",
                                "1ms"))
                        .withoutWeb()
                        .start()) {
            JdbcTemplate others = Tables.jdbc(bouncer.database());
            String state = "SELECT current_setting('transaction_isolation') || (SELECT count(*) FROM pg_locks"
                    + " WHERE locktype = 'advisory' AND pid = pg_backend_pid())";

            for (int i = 0; i < 100; i++) {
                node.bean(Idempotency.class).run("order", "key " + i, null, () -> {});
                node.bean(IdempotencyRecords.class).findAll("order", "key");
                assertThat(others.queryForObject(state, String.class)).isEqualTo("serializable0");
            }

            await().until(() -> node.bean(IdempotencyPurge.class).rowsPurged() == 100);
        }
    }
}

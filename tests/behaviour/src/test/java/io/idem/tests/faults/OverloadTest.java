package io.idem.tests.faults;

import static io.idem.tests.bank.Rig.MUST_NOT_RUN;
import static io.idem.tests.bank.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.idem.IdempotencyRecords;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import java.sql.Connection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A pool that has no connection to give. */
class OverloadTest {

    private final String key = Keys.fresh();

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void callersThatHoldAllOfThePoolsConnectionsStillGetTheirLocksAndLeases(Setup setup) {
        try (Rig rig = Rig.start(Node.on(setup).with("spring.datasource.hikari.maximum-pool-size", "10"))) {
            // Each goes on only when the pool is empty, so a second connection from it would never come.
            CyclicBarrier allHoldOne = new CyclicBarrier(10);

            Threads.together(
                    100,
                    i -> rig.inTransaction(() -> {
                        allHoldOne.await(60, TimeUnit.SECONDS);
                        return i % 2 == 0
                                ? rig.bank().locked(key + i, "account " + i, rig.debiting(key))
                                : rig.bank().chargeInTransaction(key + i, rig.debiting(key));
                    }));

            assertThat(rig.rows(key)).isEqualTo(100);
        }
    }

    @Test
    void aLeaseLastsWhileItsCompletionWaitsForThePoolAlsoAfterThePasswordIsRotated() throws Exception {
        Database database = DatabaseServer.postgres().newDatabase();
        JdbcTemplate admin =
                new JdbcTemplate(new DriverManagerDataSource(database.url(), database.username(), database.password()));
        String user = "u" + key.replace("-", "");
        admin.execute("CREATE USER " + user + " SUPERUSER PASSWORD 'old'");
        try (Rig rig = Rig.start(Node.on(database.properties())
                .with(Map.of(
                        "spring.datasource.username", user, "spring.datasource.password", "old", "idem.lease", "3s"))
                .with("spring.datasource.hikari.maximum-pool-size", "1"))) {
            rig.inTransaction(() -> rig.bank().charge("opens the spare pool", Keys::fresh));
            HikariDataSource pool = rig.node().bean(HikariDataSource.class);
            admin.execute("ALTER USER " + user + " PASSWORD 'new'");
            pool.getHikariConfigMXBean().setPassword("new");
            admin.queryForList("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = ?", user);
            pool.getHikariPoolMXBean().softEvictConnections();

            CompletableFuture<Connection> onlyOne = new CompletableFuture<>();
            var call = Threads.start(() ->
                    rig.bank().plain(key, () -> "took the pool: " + onlyOne.complete(pool.getConnection())));
            Connection held = onlyOne.get(1, TimeUnit.MINUTES);
            try (held) {
                eventually(() -> assertThat(admin.queryForObject(
                                "SELECT lease_until > created_at + interval '7s' FROM idem_record WHERE idem_key = ?",
                                Boolean.class,
                                key))
                        .isTrue());
                assertThat(call).isNotDone();
            }

            assertThat(call.join()).isEqualTo(rig.bank().plain(key, MUST_NOT_RUN));
        }
    }

    @Test
    void aCallWhoseCompletionIsNeverTakenFallsInDoubtAndIsCompletedOnceItIs() throws Exception {
        try (Rig rig = Rig.start(Node.on(Setup.H2).with("idem.lease", "1s"))) {
            JdbcTemplate table = rig.node().bean(JdbcTemplate.class);
            IdempotencyRecords records = rig.node().bean(IdempotencyRecords.class);
            table.execute("ALTER TABLE idem_record ADD CONSTRAINT never_done CHECK (state <> 'done')");

            String first = rig.bank().plain(key, Keys::fresh);

            eventually(() -> assertThat(records.listInDoubt(10)).hasSize(1));
            table.execute("ALTER TABLE idem_record DROP CONSTRAINT never_done");
            eventually(() -> assertThat(records.listInDoubt(10)).isEmpty());
            assertThat(rig.bank().plain(key, Keys::fresh)).isEqualTo(first);
        }
    }
}

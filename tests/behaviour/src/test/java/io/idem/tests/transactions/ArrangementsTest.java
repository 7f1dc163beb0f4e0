package io.idem.tests.transactions;

import static io.idem.tests.bank.Rig.MUST_NOT_RUN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.idem.IdempotencySetupException;
import io.idem.Idempotent;
import io.idem.jdbc.IdempotencyDataSource;
import io.idem.tests.bank.Bank;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Applications and servers that are not set up as Spring Boot's defaults would have them. */
class ArrangementsTest {

    private final String key = Keys.fresh();

    @ParameterizedTest
    @EnumSource(names = {"H2", "MEMORY"})
    void anApplicationsOwnManagerAndCircularReferencesKeepThePromises(Setup setup) throws Exception {
        Node.Builder node = Node.on(setup).withoutWeb().with("spring.main.allow-circular-references", "true");
        try (Rig rig = Rig.start(node, OwnManager.class, Chicken.class, Egg.class)) {
            Bank.Guarded chicken = rig.node().bean(Egg.class).chicken::lay;
            assertThatThrownBy(() -> chicken.call(key, rig.debitingThenThrowing(key, new IllegalStateException())))
                    .isInstanceOf(IllegalStateException.class);
            rig.rolledBack(() -> chicken.call(key, rig.debiting(key)));
            rig.assertRunsOnce(chicken, key);
        }
    }

    static class OwnManager {
        @Bean
        PlatformTransactionManager manager(DataSource dataSource) {
            return new DataSourceTransactionManager(dataSource);
        }
    }

    static class Chicken {
        @Autowired
        Egg egg;

        @Idempotent(name = "lay", key = "#key", fingerprint = "#key")
        @Transactional
        public String lay(String key, Callable<String> body) throws Exception {
            return body.call();
        }
    }

    static class Egg {
        @Autowired
        Chicken chicken;
    }

    @Test
    void aTransactionOnAnotherDatabaseIsNeverTakenForTheTables() throws Exception {
        try (Rig rig = Rig.start(Node.on(Setup.H2).withoutWeb(), TwoDatabases.class)) {
            JdbcTemplate table = new JdbcTemplate(rig.node().context().getBean("records", DataSource.class));
            Supplier<List<String>> states = () -> Threads.start(() ->
                            table.queryForList("SELECT state FROM idem_record WHERE idem_key = ?", String.class, key))
                    .join();
            rig.rolledBack(() -> {
                // This binds a connection of the table's database to the other one's transaction.
                table.execute("SELECT 1");
                rig.bank().required(key, rig.debiting(key));
                return assertThat(states.get()).containsExactly("running");
            });
            assertThat(states.get()).isEmpty();

            new TransactionTemplate(rig.node().context().getBean("recordsManager", PlatformTransactionManager.class))
                    .executeWithoutResult(status -> {
                        rig.call(key).run(Keys::fresh);
                        assertThat(states.get()).isEmpty();
                        status.setRollbackOnly();
                    });
            assertThat(states.get()).isEmpty();
            rig.assertRunsOnce(rig.bank()::required, key);
            assertThat(states.get()).containsExactly("done");
        }
    }

    @Test
    void workCommittedInAnotherDatabaseIsNotRepeatedWhenTheTablesTransactionRollsBack() {
        try (Rig rig = Rig.start(Node.on(Setup.H2).withoutWeb(), TwoDatabases.class)) {
            List<String> receipts = new ArrayList<>();
            new TransactionTemplate(rig.node().context().getBean("recordsManager", PlatformTransactionManager.class))
                    .executeWithoutResult(status -> {
                        receipts.add(Rig.unchecked(() -> rig.bank().required(key, rig.debiting(key))));
                        status.setRollbackOnly();
                    });
            assertThat(Rig.unchecked(() -> rig.bank().required(key, MUST_NOT_RUN)))
                    .isEqualTo(receipts.get(0));
            assertThat(rig.rows(key)).isOne();
        }
    }

    static class TwoDatabases {
        @Bean
        @Primary
        DataSource business() {
            return new DriverManagerDataSource(Database.h2().url());
        }

        @Bean
        @IdempotencyDataSource
        DataSource records() {
            return new DriverManagerDataSource(Database.h2().url());
        }

        @Bean
        @Primary
        PlatformTransactionManager businessManager(DataSource business) {
            return new DataSourceTransactionManager(business);
        }

        @Bean
        PlatformTransactionManager recordsManager(@IdempotencyDataSource DataSource records) {
            return new DataSourceTransactionManager(records);
        }
    }

    @Test
    void aServerThatRollsBackOnALockTimeOutIsRefusedAtStartUp() {
        try (DatabaseServer server = DatabaseServer.startMariadb("--innodb-rollback-on-timeout")) {
            assertThatThrownBy(() -> Node.on(server.newDatabase().properties())
                            .withoutWeb()
                            .start())
                    .hasRootCauseInstanceOf(IdempotencySetupException.class)
                    .hasMessageContaining("innodb_rollback_on_timeout");
        }
    }

    @Test
    void snapshotIsolationDoesNotUndoATransactionThatMeetsANewerRecord() {
        Node.Builder node = Node.on(Setup.MARIADB)
                .withoutWeb()
                .with("spring.datasource.hikari.connection-init-sql", "SET innodb_snapshot_isolation = ON");
        try (Rig rig = Rig.start(node)) {
            String own = Keys.fresh();
            rig.inTransaction(() -> {
                rig.debit(own);
                rig.rows(own);
                String first = Threads.start(() -> rig.bank().required(key, rig.debiting(key)))
                        .join();
                assertThat(rig.bank().required(key, MUST_NOT_RUN)).isEqualTo(first);
                // Its lock and its record are both newer than the snapshot.
                return rig.bank().locked(own, "account", rig.debiting(own));
            });
            assertThat(rig.rows(own)).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @CsvSource({"POSTGRES, schema-postgresql.sql", "MARIADB, schema-mysql.sql"})
    void aMissingTableStopsTheStartAndNamesItsScript(Setup setup, String script) {
        Throwable failure = catchThrowable(() -> Node.on(setup)
                .withoutWeb()
                .with("idem.jdbc.initialize-schema", "embedded")
                .start());
        assertThat(failure).hasMessageContaining("cannot read its table idem_record");
        assertThat(Stream.iterate(failure, cause -> cause != null, Throwable::getCause))
                .anySatisfy(cause -> assertThat(cause)
                        .isInstanceOfSatisfying(
                                IdempotencySetupException.class,
                                wrong -> assertThat(wrong.action()).contains(script)));
    }

    @ParameterizedTest
    @CsvSource({"H2, public.once", "POSTGRES, public.once", "MARIADB, once"})
    void theTableCanHaveAnotherName(Setup setup, String table) throws Exception {
        try (Rig rig = Rig.start(Node.on(setup).withoutWeb().with("idem.jdbc.table", table))) {
            rig.assertRunsOnce((key, body) -> rig.bank().locked(key, "account", body), key);
            assertThat(rig.jdbc().queryForList("SELECT idem_key FROM " + table, String.class))
                    .containsExactly(key);
        }
    }
}

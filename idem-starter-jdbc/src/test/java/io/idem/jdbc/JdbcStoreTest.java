package io.idem.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.internal.key.Digest;
import io.idem.internal.store.Rehearsal;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import io.idem.test.SearchContract;
import io.idem.test.StoreContract;
import io.idem.test.TransactionContract;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionOperations;

class JdbcStoreTest {

    @Nested
    class H2 extends On {
        H2() {
            super(Database.h2().properties());
        }
    }

    @Nested
    class Postgres extends On {
        Postgres() {
            super(DatabaseServer.postgres().newDatabase().properties());
        }

        @Test
        void aLeasedClaimFindsAMarkThatIsWrittenJustBeforeItsCommit() {
            assertAStalledClaimFindsItsMark(
                    id -> """
                            CREATE FUNCTION pass_gate() RETURNS trigger LANGUAGE plpgsql AS $$
                            BEGIN INSERT INTO gate VALUES (1) ON CONFLICT DO NOTHING; RETURN NULL; END $$;
                            CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON idem_record INITIALLY DEFERRED
                            FOR EACH ROW WHEN (NEW.id = decode('%s', 'hex')) EXECUTE FUNCTION pass_gate()
                            """.formatted(id),
                    "SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))");
        }

        @Test
        void aReservedRecordWaitsForTheFinisherOnlyIfItIsWrittenAsRunning() {
            for (StoredRecord.State state : StoredRecord.State.values()) {
                Claim claim = Rehearsal.claim().withDueAfter(Duration.ofHours(1));
                transactions().executeWithoutResult(status -> store().insertReserved(claim, state, null));

                StoredRecord record = store().find(claim.id()).orElseThrow();
                assertThat(Duration.between(record.leaseUntil(), record.expiresAt()))
                        .isCloseTo(
                                record.isDone() ? claim.retention() : Claim.KEPT_AFTER_DUE.plusHours(1),
                                Duration.ofMillis(1));
            }
        }
    }

    @Nested
    class MariaDb extends OnMariaDb {
        MariaDb() {
            super(DatabaseServer.mariadb().newDatabase().properties());
        }
    }

    @Nested
    class MySqlDialectOnMariaDb extends OnMariaDb {
        MySqlDialectOnMariaDb() {
            super(asMySql(DatabaseServer.mariadb().newDatabase()));
        }
    }

    @Nested
    class StandardOnPostgres extends On {
        StandardOnPostgres() {
            super(standard(DatabaseServer.postgres().newDatabase().properties()));
        }
    }

    @Nested
    class StandardOnMariaDb extends On {
        StandardOnMariaDb() {
            super(standard(DatabaseServer.mariadb().newDatabase().properties()));
        }
    }

    @Nested
    class OraclesTableInH2 extends On {
        OraclesTableInH2() {
            super(inH2Mode("Oracle", "oracle"));
        }
    }

    @Nested
    class SqlServersTableInH2 extends On {
        SqlServersTableInH2() {
            super(inH2Mode("MSSQLServer", "sqlserver"));
        }
    }

    @Nested
    class Hsqldb extends Leased {
        Hsqldb() {
            super(Map.of("spring.datasource.url", "jdbc:hsqldb:mem:" + UUID.randomUUID()));
        }
    }

    @Nested
    class Derby extends Leased {
        Derby() {
            super(Map.of("spring.datasource.url", "jdbc:derby:memory:" + UUID.randomUUID() + ";create=true"));
        }
    }

    @Nested
    class Sqlite extends Leased {
        Sqlite() {
            super(Map.of("spring.datasource.url", "jdbc:sqlite:target/" + UUID.randomUUID() + ".db?synchronous=OFF"));
        }
    }

    static {
        System.setProperty("derby.stream.error.file", "target/derby.log");
    }

    private static Map<String, String> standard(Map<String, String> database) {
        Map<String, String> properties = new HashMap<>(database);
        properties.put("idem.jdbc.dialect", "standard");
        return properties;
    }

    private static Map<String, String> inH2Mode(String mode, String ddl) {
        return standard(Map.of(
                "spring.datasource.url",
                Database.h2().url() + ";MODE=" + mode,
                "spring.sql.init.schema-locations",
                "classpath:io/idem/jdbc/schema-" + ddl + ".sql",
                "idem.jdbc.initialize-schema",
                "never"));
    }

    private static Map<String, String> asMySql(Database database) {
        Map<String, String> properties = new HashMap<>(database.properties());
        properties.put("spring.datasource.url", database.url().replace("jdbc:mariadb:", "jdbc:mysql:"));
        properties.put("idem.jdbc.dialect", "mysql");
        return properties;
    }

    @EnableAutoConfiguration(
            excludeName = "org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration")
    static class Application {}

    abstract static class On extends Leased implements TransactionContract {

        On(Map<String, String> database) {
            super(database);
        }

        @Override
        public TransactionOperations transactions() {
            return context.getBean(TransactionOperations.class);
        }

        /**
         * Holds a leased claim up at a locked row of the table {@code gate}, and writes the claim's mark meanwhile.
         *
         * @param trigger makes the trigger that sends the claim with this id through the gate
         * @param countStalled counts the statements that wait at the gate
         */
        final void assertAStalledClaimFindsItsMark(UnaryOperator<String> trigger, String countStalled) {
            Claim claim = Rehearsal.claim();
            Claim mark = Rehearsal.claim();
            JdbcTemplate db = context.getBean(JdbcTemplate.class);
            db.execute("CREATE TABLE gate (id INT PRIMARY KEY)");
            db.execute(trigger.apply(claim.id().hex()));

            CompletableFuture<ClaimResult> claiming = transactions().execute(status -> {
                db.execute("INSERT INTO gate VALUES (1)");
                var stalled = CompletableFuture.supplyAsync(() -> store().claim(claim, mark.id()));
                await().pollInSameThread().until(() -> db.queryForObject(countStalled, Integer.class) == 1);
                store().beside().claim(mark);
                return stalled;
            });

            assertThat(claiming.join())
                    .isInstanceOfSatisfying(
                            ClaimResult.Won.class, won -> assertThat(won.mark()).isNotNull());
        }
    }

    abstract static class OnMariaDb extends On {

        OnMariaDb(Map<String, String> database) {
            super(database);
        }

        @Test
        void aLeasedClaimFindsAMarkThatIsWrittenJustBeforeItsInsert() {
            assertAStalledClaimFindsItsMark(
                    id -> """
                            CREATE TRIGGER stall BEFORE INSERT ON idem_record FOR EACH ROW IF NEW.id = x'%s' THEN
                            SET STATEMENT innodb_lock_wait_timeout = 50 FOR INSERT IGNORE INTO gate VALUES (1); END IF
                            """.formatted(id),
                    "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND info LIKE '%IGNORE INTO gate VALUES%' AND id <> connection_id()");
            context.getBean(JdbcTemplate.class).execute("DROP TRIGGER stall");
        }
    }

    /** For a database in which no second writer gets past an open claim. */
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Leased implements StoreContract, SearchContract {

        final ConfigurableApplicationContext context;

        Leased(Map<String, String> database) {
            context = new SpringApplicationBuilder(Application.class)
                    .properties("idem.jdbc.initialize-schema=always")
                    .properties(Map.<String, Object>copyOf(database))
                    .run();
        }

        @AfterAll
        void stop() {
            context.close();
        }

        @Override
        public JdbcStore store() {
            return context.getBean(JdbcStore.class);
        }

        @Test
        void thePurgeDeletesWhatHasExpiredAndNothingElse() {
            Label label = new Label("", "purged", "", "", "");
            List<Claim> claims = Stream.of(Duration.ofMillis(1), Claim.FOREVER)
                    .map(retention -> new Claim(
                            new Digest().add(retention.toString()).full(),
                            UUID.randomUUID(),
                            Bytes.of(new byte[16]),
                            Bytes.EMPTY,
                            label,
                            Duration.ZERO,
                            retention))
                    .toList();
            claims.forEach(store()::claim);
            await().until(() -> store().find(claims.get(0).id()).isEmpty());

            context.getBean(IdempotencyPurge.class).purge(context.getBean(DataSource.class));

            assertThat(store().read(claims.get(0).id())).isEmpty();
            assertThat(store().findInDoubt("", 10)).singleElement().satisfies(kept -> {
                assertThat(kept.label()).isEqualTo(label);
                assertThat(kept.audience()).isEqualTo(Bytes.EMPTY);
            });
        }

        @Test
        void theFirstSecretIsKept() {
            Bytes id = Bytes.of(new byte[32]);
            Label label = Label.internal("tests", "secret");
            Bytes first = Bytes.of("first".getBytes(UTF_8));

            assertThat(store().secret(id, label, first)).isEqualTo(first);
            assertThat(store().secret(id, label, Bytes.of("second".getBytes(UTF_8))))
                    .isEqualTo(first);
        }
    }
}

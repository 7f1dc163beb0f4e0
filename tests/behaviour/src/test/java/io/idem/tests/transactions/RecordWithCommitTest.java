package io.idem.tests.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.idem.Idempotency;
import io.idem.IdempotencyException;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.IdempotencyRecords;
import io.idem.Idempotent;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.OnOneBootLine;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.TcpProxy;
import io.idem.testservers.Trigger;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionTimedOutException;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** On PostgreSQL, a call's done record and its commit share a round trip. */
@OnOneBootLine
class RecordWithCommitTest {

    @Nested
    class UnderTheJdbcManager extends Cases {

        /** After a failed statement, the driver then goes back to a savepoint, and the transaction could commit. */
        @Test
        void theDriversAutosaveCommitsNoWorkWithoutItsRecord() {
            String key = "refused " + Keys.fresh();
            try (Node saving = builder()
                    .with("spring.datasource.hikari.data-source-properties.autosave", "always")
                    .with("spring.datasource.hikari.data-source-properties.cleanupSavepoints", "true")
                    .start(Shop.class)) {
                Shop own = saving.bean(Shop.class);
                String other = Keys.fresh();

                assertThatThrownBy(() -> own.order(key, () -> {})).hasStackTraceContaining("no room");
                assertThat(own.order(other, () -> {})).isEqualTo(own.order(other, () -> {}));
            }
            assertThat(node.effects(key)).isZero();
        }

        /** After this kind of exception, Spring closes the connection without a commit or a rollback. */
        @Test
        void aPoolThatKeepsATransactionOpenCommitsNoWorkWithoutItsRecord() {
            String key = Keys.fresh();
            try (Node careless = builder().start(Shop.class, CarelessPool.class)) {
                Shop own = careless.bean(Shop.class);

                assertThatExceptionOfType(TransactionTimedOutException.class)
                        .isThrownBy(() -> own.order(
                                key,
                                () -> beforeCommit(() -> {
                                    throw new TransactionTimedOutException("too late");
                                })));
                own.unguarded(Keys.fresh());
                own.order(key, () -> {});
            }
            assertThat(node.effects(key)).isOne();
        }
    }

    /** It lends its one connection again just as that was given back, as Tomcat's pool does by default. */
    static class CarelessPool {

        @Bean
        SingleConnectionDataSource dataSource(Environment settings) {
            SingleConnectionDataSource pool = new SingleConnectionDataSource(
                    settings.getRequiredProperty("spring.datasource.url"),
                    settings.getRequiredProperty("spring.datasource.username"),
                    settings.getRequiredProperty("spring.datasource.password"),
                    true);
            pool.setAutoCommit(false);
            return pool;
        }
    }

    @Nested
    class UnderTheJpaManager extends Cases {
        UnderTheJpaManager() {
            super(Node.Extra.JPA);
        }
    }

    /** The pool has one connection, so whatever a call leaves on that connection meets the next call. */
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Cases {

        private final Database database = DatabaseServer.postgres().newDatabase();
        private final TcpProxy network = TcpProxy.to(database.host(), database.port());
        final Node node;
        private final Shop shop;
        private final JdbcTemplate jdbc;

        Cases(Node.Extra... extras) {
            node = builder().with(extras).start(Shop.class);
            shop = node.bean(Shop.class);
            jdbc = node.bean(JdbcTemplate.class);
            jdbc.execute("""
                    CREATE TABLE seat (place TEXT UNIQUE DEFERRABLE INITIALLY DEFERRED);
                    CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no room'; END $$;
                    CREATE TRIGGER refuse BEFORE INSERT ON idem_record
                    FOR EACH ROW WHEN (NEW.idem_key LIKE 'refused%') EXECUTE FUNCTION refuse()
                    """);
        }

        final Node.Builder builder() {
            return Node.on(database.via(network).properties())
                    .with("idem.redis.enabled", "false")
                    .with("idem.jdbc.initialize-schema", "always")
                    .with("spring.datasource.hikari.maximum-pool-size", "1")
                    .withoutWeb();
        }

        @AfterAll
        void stop() {
            node.close();
            network.close();
        }

        /** The pool tests a connection that has been idle, which a busy machine can cause. */
        @Test
        void aTransactionalCallAddsOneRoundTripAndALeasedCallAddsTwo() {
            await().pollInSameThread().untilAsserted(() -> {
                shop.unguarded(Keys.fresh());
                assertThat(roundTripsOf(() -> shop.unguarded(Keys.fresh()))).isEqualTo(2);
                assertThat(roundTripsOf(() -> shop.order(Keys.fresh(), () -> {})))
                        .isEqualTo(3);
                assertThat(roundTripsOf(() -> shop.leased(Keys.fresh()))).isEqualTo(2);
            });
        }

        @Test
        void aRefusedRecordRollsTheWorkBack() {
            String key = "refused " + Keys.fresh();

            assertThatExceptionOfType(StoreUnavailable.class)
                    .isThrownBy(() -> shop.order(key, () -> {}))
                    .withStackTraceContaining("no room");

            assertNothingIsLeftOf(key);
        }

        @Test
        void aRefusedCommitIsTheApplicationsOwnFailure() {
            String key = Keys.fresh();

            assertThatThrownBy(() -> shop.order(key, () -> jdbc.update("INSERT INTO seat VALUES (?), (?)", key, key)))
                    .isNotInstanceOf(IdempotencyException.class)
                    .hasStackTraceContaining("seat_place_key");

            assertNothingIsLeftOf(key);
            assertARetryRunsOnce(key);
        }

        @Test
        void aStatementBetweenTheReturnAndTheCommitComesAfterTheRecord() {
            String key = Keys.fresh();
            AtomicInteger seen = new AtomicInteger();

            String first = shop.order(key, () -> beforeCommit(() -> seen.set(recordsOf(key))));

            assertThat(seen).hasValue(1);
            assertThat(shop.order(key, () -> {})).isEqualTo(first);
        }

        /** PostgreSQL would answer the commit by rolling back, and Spring would report a success. */
        @Test
        void anErrorThatIsCaughtAfterTheReturnStopsTheCommit() {
            String key = Keys.fresh();

            assertThatExceptionOfType(StoreUnavailable.class)
                    .isThrownBy(() -> shop.order(key, () -> beforeCommit(this::failAndCatch)));

            assertNothingIsLeftOf(key);
            assertARetryRunsOnce(key);
        }

        @Test
        void anErrorThatTheCallerCatchesLeavesTheCallsStepStanding() {
            String key = Keys.fresh();
            AtomicInteger charges = new AtomicInteger();
            Runnable charge = () -> node.bean(Idempotency.class)
                    .step("charge", Integer.class)
                    .run(stepKey -> charges.incrementAndGet());

            assertThatExceptionOfType(StoreUnavailable.class)
                    .isThrownBy(() -> node.bean(TransactionTemplate.class).executeWithoutResult(status -> {
                        shop.order(key, charge);
                        failAndCatch();
                    }));

            shop.order(key, charge);
            assertThat(charges).hasValue(1);
            assertThat(node.effects(key)).isOne();
        }

        private void failAndCatch() {
            assertThatThrownBy(() -> jdbc.execute("SELECT 1 / 0")).isInstanceOf(DataAccessException.class);
        }

        @Test
        void aRollbackAfterTheReturnDropsTheRecord() {
            String key = Keys.fresh();

            assertThatIllegalStateException()
                    .isThrownBy(() -> shop.order(
                            key,
                            () -> beforeCommit(() -> {
                                throw new IllegalStateException();
                            })));

            assertNothingIsLeftOf(key);
            assertARetryRunsOnce(key);
        }

        @Test
        void aCommitThatIsLostOnItsWayLetsTheRetryRun() {
            String key = Keys.fresh();
            Trigger cut = network.dropRequest("'done'");

            assertThatThrownBy(() -> shop.order(key, () -> {}))
                    .isInstanceOfAny(TransactionException.class, DataAccessException.class);

            assertThat(cut.fired()).isTrue();
            assertARetryRunsOnce(key);
        }

        @Test
        void aCommitWhoseAnswerIsLostIsReplayed() {
            String key = Keys.fresh();
            Trigger cut = network.dropReplyTo("'done'");

            assertThatThrownBy(() -> shop.order(key, () -> {}))
                    .isInstanceOfAny(TransactionException.class, DataAccessException.class);

            assertThat(cut.fired()).isTrue();
            assertThat(node.effects(key)).isOne();
            assertARetryRunsOnce(key);
        }

        private int roundTripsOf(Runnable call) {
            network.takeRoundTrips();
            call.run();
            return network.takeRoundTrips();
        }

        private int recordsOf(String key) {
            return jdbc.queryForObject("SELECT count(*) FROM idem_record WHERE idem_key = ?", Integer.class, key);
        }

        private void assertNothingIsLeftOf(String key) {
            shop.unguarded(Keys.fresh());
            assertThat(node.effects(key)).isZero();
            assertThat(recordsOf(key)).isZero();
        }

        /** The server may need a moment to notice that a connection has gone, and holds that connection's claim until then. */
        private void assertARetryRunsOnce(String key) {
            String answer = await().ignoreExceptionsInstanceOf(IdempotencyException.InFlight.class)
                    .until(() -> shop.order(key, () -> {}), any -> true);
            assertThat(shop.order(key, () -> {})).isEqualTo(answer);
            assertThat(node.effects(key)).isOne();
            assertThat(node.bean(IdempotencyRecords.class).listInDoubt(1)).isEmpty();
        }

        static void beforeCommit(Runnable work) {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCommit(boolean readOnly) {
                    work.run();
                }
            });
        }
    }

    static class Shop {

        private final Effects effects;

        Shop(Effects effects) {
            this.effects = effects;
        }

        @Idempotent(name = "order", key = "#key", fingerprint = "#key")
        @Transactional
        String order(String key, Runnable work) {
            effects.add(key);
            work.run();
            return Keys.fresh();
        }

        @Idempotent(name = "leased", key = "#key")
        String leased(String key) {
            return key;
        }

        @Transactional
        void unguarded(String key) {
            effects.add(key);
        }
    }
}

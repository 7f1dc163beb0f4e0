package io.idem.tests.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.idem.Idempotency;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.IdempotencyRecords;
import io.idem.internal.store.Rehearsal;
import io.idem.internal.store.TableStore;
import io.idem.jdbc.IdempotencyPurge;
import io.idem.spi.Claim;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.Ports;
import io.idem.testservers.TcpProxy;
import java.sql.Timestamp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A database per tenant behind a routing data source, with one Redis before them all. */
class TenantsTest {

    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    private static final Database SHARED = newDatabase();
    private static final Database ANNA = newDatabase();
    private static final Database BERT = newDatabase();
    private static final Database CORA = newDatabase();

    /** Nothing is ever copied to it, like a replica that lags without end. */
    private static final Database CORAS_REPLICA = newDatabase();

    private static final TcpProxy BERTS_NETWORK = TcpProxy.to(BERT.host(), BERT.port());
    private static final List<HikariDataSource> pools = new ArrayList<>();

    private static Node node;
    private static Node otherNode;

    @BeforeAll
    static void start() {
        Map<String, String> stores = Setup.BOTH.fresh();
        node = Node.on(stores)
                .with("idem.lease", "3s")
                .with("idem.jdbc.purge-interval", "200ms")
                .withoutWeb()
                .start(Routers.class, Shop.class);
        otherNode = Node.on(stores).withoutWeb().start(Routers.class, Shop.class);
        List.of(ANNA, BERT, CORA).forEach(tenant -> Tables.jdbc(tenant).execute("CREATE TABLE effect (name TEXT)"));
    }

    @AfterAll
    static void stop() {
        node.close();
        otherNode.close();
        pools.forEach(HikariDataSource::close);
        BERTS_NETWORK.close();
    }

    @Test
    void twoTenantsWithOneKeyEachRunOnceAndGetTheirOwnAnswer() {
        String key = Keys.fresh();
        Set<String> answers = new HashSet<>();

        for (String tenant : List.of("anna", "bert", "cora")) {
            String first = as(tenant, () -> node.bean(Shop.class).order(key));

            assertThat(as(tenant, () -> otherNode.bean(Shop.class).order(key))).isEqualTo(first);
            assertThat(as(tenant, () -> inTransaction(false, () -> node.effects(key))))
                    .isOne();
            answers.add(first);
        }

        assertThat(answers).hasSize(3);
        assertThat(List.of(ANNA, BERT, CORA)).allMatch(tenant -> Tables.records(tenant, keyIs(key)) == 1);
        assertThat(Tables.records(SHARED, keyIs(key))).isZero();
    }

    @Test
    void anotherNodeGetsATenantsAnswerFromRedis() {
        String key = Keys.fresh();
        String first = as("anna", () -> node.bean(Shop.class).order(key));

        Tables.jdbc(ANNA).update("DELETE FROM idem_record WHERE " + keyIs(key));

        assertThat(as("anna", () -> otherNode.bean(Shop.class).order(key))).isEqualTo(first);
    }

    @Test
    void renewalsReachTheTenantsDatabase() {
        String key = Keys.fresh();
        Set<Timestamp> leases = new HashSet<>();
        try (Pause pause = Pause.at(key)) {
            var call =
                    Threads.start(() -> as("anna", () -> node.bean(Shop.class).charge(key)));
            pause.awaitReached();

            eventually(() -> {
                leases.add(Tables.jdbc(ANNA)
                        .queryForObject("SELECT lease_until FROM idem_record WHERE " + keyIs(key), Timestamp.class));
                return leases.size() >= 3;
            });

            pause.release();
            call.join();
        }
        assertThat(Tables.records(ANNA, isDone(key))).isOne();
    }

    @Test
    void aFutureThatEndsOnAnotherTenantsThreadCompletesItsOwnRecord() {
        String key = Keys.fresh();
        CompletableFuture<String> result = new CompletableFuture<>();
        var type = new ParameterizedTypeReference<CompletableFuture<String>>() {};
        var unused =
                as("anna", () -> idempotency().call("later", key, key, type).run(() -> result));

        as("bert", () -> result.complete("done"));

        eventually(() -> Tables.records(ANNA, isDone(key)) == 1);
    }

    @Test
    void aCompletionThatTheDatabaseMissedReachesItLater() {
        String key = Keys.fresh();

        as(
                "bert",
                () -> idempotency().call("cut off", key, key, String.class).run(() -> {
                    BERTS_NETWORK.refuse();
                    BERTS_NETWORK.cut();
                    return "done";
                }));
        assertThat(Tables.records(BERT, isDone(key))).isZero();
        BERTS_NETWORK.accept();

        eventually(() -> Tables.records(BERT, isDone(key)) == 1);
        // The pool has had its broken connections replaced before the next test.
        pools.forEach(pool -> {
            if (pool.getHikariPoolMXBean() != null) {
                pool.getHikariPoolMXBean().softEvictConnections();
            }
        });
    }

    @Test
    void theScheduledPurgeCoversEveryDatabaseThatTheNodeHasUsed() {
        for (String tenant : List.of("anna", "cora")) {
            as(
                    tenant,
                    () -> idempotency()
                            .call("brief", "key", tenant, String.class)
                            .retention(Duration.ofSeconds(1))
                            .run(() -> tenant));
        }

        eventually(
                () -> Tables.records(ANNA, "operation = 'brief'") + Tables.records(CORA, "operation = 'brief'") == 0);
    }

    @Test
    void aNodeThatHasServedNoCallListsEveryDatabaseByItsUsualNameAndPurgesNoReplica() {
        try (Node fresh = Node.on(Setup.BOTH)
                .with("idem.jdbc.purge-interval", "50ms")
                .withoutWeb()
                .start(Routers.class, Shop.class)) {
            TableStore cora = as("cora", () -> node.bean(TableStore.class).pinned());
            Claim claim = Rehearsal.claim();
            cora.claim(claim);
            PurgeTest.insert(CORAS_REPLICA, 1, "'2001-01-01'");

            List<TableStore> tables = fresh.bean(TableStore.class).inEachDatabase();

            assertThat(tables).extracting(TableStore::route).hasSize(6).doesNotHaveDuplicates();
            assertThat(tables)
                    .filteredOn(table -> table.route().equals(cora.route()))
                    .singleElement()
                    .satisfies(table -> assertThat(table.find(claim.id())).isPresent());
            await().during(Duration.ofMillis(500)).until(() -> Tables.records(CORAS_REPLICA, "operation = 'old'") == 1);
        }
    }

    @Test
    void theApplicationCanPurgeEachDatabaseItself() {
        Map<String, DataSource> tenants = Map.of("replica", Tables.unpooled(CORAS_REPLICA));
        PurgeTest.insert(CORAS_REPLICA, 3, "'2001-01-01'");
        IdempotencyPurge purge = otherNode.bean(IdempotencyPurge.class);

        for (DataSource database : tenants.values()) {
            purge.purge(database);
        }

        assertThat(Tables.records(CORAS_REPLICA, "true")).isZero();
    }

    @Test
    void noDecisionRestsOnAReplica() {
        for (boolean insideReadOnlyTransaction : List.of(true, false)) {
            String key = Keys.fresh();
            Supplier<String> call = () -> idempotency()
                    .call("split", key, key, String.class)
                    .lock(key)
                    .run(Keys::fresh);
            Supplier<String> placed = () -> insideReadOnlyTransaction ? inTransaction(true, call) : call.get();

            String first = as("cora", placed);

            assertThat(as("cora", placed)).isEqualTo(first);
            assertThat(as(
                            "cora",
                            () -> inTransaction(
                                    true,
                                    () -> node.bean(IdempotencyRecords.class).find("split", key, null))))
                    .isPresent();
            assertThat(Tables.records(CORA, isDone(key))).isOne();
            assertThat(Tables.records(CORAS_REPLICA, keyIs(key))).isZero();
        }
    }

    @Test
    void aTenantWhoseDatabaseIsDownIsRefusedAndHasNotStoppedTheStart() {
        assertThatExceptionOfType(StoreUnavailable.class)
                .isThrownBy(() -> as("down", () -> node.bean(Shop.class).charge("key")));
    }

    @Test
    void tenantsThatARouterMakesOnDemandAreKeptApartToo() {
        String key = Keys.fresh();
        try (Node onDemand = Node.on(Setup.BOTH).withoutWeb().start(OnDemand.class, Shop.class)) {
            String annas = as("anna", () -> onDemand.bean(Shop.class).order(key));

            assertThat(as("cora", () -> onDemand.bean(Shop.class).order(key))).isNotEqualTo(annas);
            assertThat(as("anna", () -> onDemand.bean(Shop.class).order(key))).isEqualTo(annas);
        }
    }

    static class Routers {

        @Bean
        DataSource dataSource() {
            DataSource cora = router(Routers::readsOrWrites, Map.of("read", pool(CORAS_REPLICA), "write", pool(CORA)));
            Database down = new Database("jdbc:postgresql://127.0.0.1:" + Ports.free() + "/none", "", "", "", 0);
            AbstractRoutingDataSource tenants = router(
                    TENANT::get,
                    Map.of(
                            "anna",
                            pool(ANNA),
                            "bert",
                            pool(BERT.via(BERTS_NETWORK)),
                            "cora",
                            cora,
                            "down",
                            pool(down)));
            tenants.setDefaultTargetDataSource(pool(SHARED));
            tenants.afterPropertiesSet();
            return new LazyConnectionDataSourceProxy(tenants);
        }

        private static String readsOrWrites() {
            return TransactionSynchronizationManager.isActualTransactionActive()
                            && !TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                    ? "write"
                    : "read";
        }

        private static AbstractRoutingDataSource router(Supplier<String> key, Map<String, DataSource> targets) {
            AbstractRoutingDataSource router = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return key.get();
                }
            };
            router.setTargetDataSources(new HashMap<>(targets));
            router.afterPropertiesSet();
            return router;
        }
    }

    /** Has neither a map of targets nor a lookup key. */
    static class OnDemand extends AbstractRoutingDataSource {

        private final Map<String, DataSource> made = new ConcurrentHashMap<>();

        OnDemand() {
            setTargetDataSources(Map.of());
        }

        @Override
        protected DataSource determineTargetDataSource() {
            Map<String, Database> tenants = Map.of("anna", ANNA, "cora", CORA);
            return made.computeIfAbsent(
                    String.valueOf(TENANT.get()), tenant -> Tables.unpooled(tenants.getOrDefault(tenant, SHARED)));
        }

        @Override
        protected Object determineCurrentLookupKey() {
            return null;
        }
    }

    private static <T> T as(String tenant, Supplier<T> work) {
        TENANT.set(tenant);
        try {
            return work.get();
        } finally {
            TENANT.remove();
        }
    }

    private static <T> T inTransaction(boolean readOnly, Supplier<T> work) {
        TransactionTemplate transaction = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
        transaction.setReadOnly(readOnly);
        return transaction.execute(status -> work.get());
    }

    private static Idempotency idempotency() {
        return node.bean(Idempotency.class);
    }

    private static void eventually(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(1)).until(condition);
    }

    private static String keyIs(String key) {
        return "idem_key = '" + key + "'";
    }

    private static String isDone(String key) {
        return keyIs(key) + " AND state = 'done'";
    }

    private static Database newDatabase() {
        return DatabaseServer.postgres().newDatabase();
    }

    private static DataSource pool(Database database) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(database.url());
        pool.setUsername(database.username());
        pool.setPassword(database.password());
        pool.setMinimumIdle(0);
        pool.setConnectionTimeout(5_000);
        pools.add(pool);
        return pool;
    }
}

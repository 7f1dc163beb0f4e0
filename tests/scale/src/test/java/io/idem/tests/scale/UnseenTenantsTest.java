package io.idem.tests.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.idem.Idempotency;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Tenants that idem cannot see, and tenants that go away. */
class UnseenTenantsTest {

    private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "public");

    @AfterEach
    void leaveTenant() {
        TENANT.remove();
    }

    @Test
    void withASchemaForEachConnectionOnlyTheTableAnswers() {
        try (Node node = Node.on(Setup.BOTH).withoutWeb().start(SchemaPerConnection.class, Shop.class)) {
            node.bean(JdbcTemplate.class)
                    .execute("CREATE SCHEMA anna; CREATE TABLE anna.idem_record (LIKE idem_record INCLUDING ALL);"
                            + " CREATE TABLE anna.effect (LIKE effect)");
            String others = node.bean(Shop.class).order("1001");

            TENANT.set("anna");
            String annas = node.bean(Shop.class).order("1001");

            assertThat(node.bean(Shop.class).order("1001")).isEqualTo(annas).isNotEqualTo(others);
            assertThat(node.effects("1001")).isOne();
        }
    }

    @Test
    void aRemovedTenantsDataSourceAndItsSparePoolAreLetGo() {
        // Or HikariCP itself keeps a closed pool for each thread that has used it.
        System.setProperty("com.zaxxer.hikari.useWeakReferences", "true");
        try (Node node = Node.on(Setup.POSTGRES)
                .with("idem.jdbc.purge-interval", "50ms")
                .withoutWeb()
                .start(Changing.class)) {
            Changing router = node.bean(Changing.class);
            WeakReference<DataSource> removed =
                    router.add("anna", node.context().getEnvironment());
            TENANT.set("anna");
            new TransactionTemplate(node.bean(PlatformTransactionManager.class))
                    .executeWithoutResult(status -> node.bean(Idempotency.class)
                            .call("order", "1", null, String.class)
                            .lock("beside the transaction")
                            .run(Keys::fresh));
            assertThat(threads()).anyMatch(name -> name.startsWith("anna-idem"));

            router.remove("anna");

            await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
                System.gc();
                assertThat(removed.get()).isNull();
                assertThat(threads()).noneMatch(name -> name.startsWith("anna-idem"));
            });
        }
    }

    private static Stream<String> threads() {
        return Thread.getAllStackTraces().keySet().stream().map(Thread::getName);
    }

    private static HikariDataSource pool(Environment settings) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(settings.getProperty("spring.datasource.url"));
        pool.setUsername(settings.getProperty("spring.datasource.username"));
        pool.setPassword(settings.getProperty("spring.datasource.password"));
        pool.setMinimumIdle(0);
        return pool;
    }

    static class SchemaPerConnection extends DelegatingDataSource {

        SchemaPerConnection(Environment settings) {
            super(pool(settings));
        }

        @Override
        public Connection getConnection() throws SQLException {
            Connection connection = super.getConnection();
            connection.setSchema(TENANT.get());
            return connection;
        }
    }

    static class Changing extends AbstractRoutingDataSource {

        private final Map<Object, Object> tenants = new HashMap<>();

        Changing(Environment settings) {
            setDefaultTargetDataSource(pool(settings));
            setTargetDataSources(tenants);
        }

        WeakReference<DataSource> add(String tenant, Environment settings) {
            HikariDataSource pool = pool(settings);
            pool.setPoolName(tenant);
            tenants.put(tenant, pool);
            initialize();
            return new WeakReference<>(pool);
        }

        void remove(String tenant) {
            HikariDataSource pool = (HikariDataSource) tenants.remove(tenant);
            initialize();
            pool.close();
        }

        @Override
        protected Object determineCurrentLookupKey() {
            return TENANT.get();
        }
    }
}

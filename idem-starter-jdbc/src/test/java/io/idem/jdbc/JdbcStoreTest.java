package io.idem.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.spi.Bytes;
import io.idem.spi.Label;
import io.idem.test.SearchContract;
import io.idem.test.StoreContract;
import io.idem.test.TransactionContract;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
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
    }

    @Nested
    class MariaDb extends On {
        MariaDb() {
            super(DatabaseServer.mariadb().newDatabase().properties());
        }
    }

    @Nested
    class MySqlDialectOnMariaDb extends On {
        MySqlDialectOnMariaDb() {
            super(asMySql(DatabaseServer.mariadb().newDatabase()));
        }
    }

    private static Map<String, String> asMySql(Database database) {
        Map<String, String> properties = new HashMap<>(database.properties());
        properties.put("spring.datasource.url", database.url().replace("jdbc:mariadb:", "jdbc:mysql:"));
        properties.put("idem.jdbc.dialect", "mysql");
        return properties;
    }

    @EnableAutoConfiguration
    static class Application {}

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class On implements StoreContract, SearchContract, TransactionContract {

        private final ConfigurableApplicationContext context;

        On(Map<String, String> database) {
            context = new SpringApplicationBuilder(Application.class)
                    .properties(Map.<String, Object>copyOf(database))
                    .properties("idem.jdbc.initialize-schema=always")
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

        @Override
        public TransactionOperations transactions() {
            return context.getBean(TransactionOperations.class);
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

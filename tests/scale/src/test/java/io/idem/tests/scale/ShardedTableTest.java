package io.idem.tests.scale;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.idem.Idempotency;
import io.idem.jdbc.IdempotencyPurge;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Threads;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import org.springframework.core.io.ClassPathResource;

/** The table on two databases behind ShardingSphere-JDBC. */
class ShardedTableTest {

    @Nested
    class Postgres extends OnShards {
        Postgres() {
            super(DatabaseServer.postgres());
        }
    }

    /** MySQL's driver, on a MariaDB server. */
    @Nested
    class MySql extends OnShards {
        MySql() {
            super(DatabaseServer.mariadb());
        }
    }

    abstract static class OnShards extends SpreadStoreContract {

        private final List<Database> shards;
        private final Map<String, String> settings;

        OnShards(DatabaseServer server) {
            shards = List.of(server.newDatabase(), server.newDatabase());
            // ShardingSphere cannot create a table inside a transaction, as Effects would.
            Tables.jdbc(shards.get(0)).execute("CREATE TABLE effect (name VARCHAR(300))");
            settings = Map.of(
                    "spring.datasource.driver-class-name",
                    "org.apache.shardingsphere.driver.ShardingSphereDriver",
                    "spring.datasource.url",
                    "jdbc:shardingsphere:absolutepath:" + configuration(shards),
                    "idem.jdbc.purge-interval",
                    "0s",
                    "idem.jdbc.dialect",
                    "sharded");
        }

        @Override
        protected Map<String, String> stores() {
            return settings;
        }

        @Test
        void eachCallsStatementsReachOneShard() {
            Set<String> used = new HashSet<>();
            for (String key : Stream.generate(Keys::fresh).limit(24).toList()) {
                List<String> reached =
                        shardsReachedBy(() -> assertThat(shop.bean(Shop.class).order(key))
                                .isEqualTo(shop.bean(Shop.class).order(key)));

                assertThat(reached).hasSize(5).containsOnly(reached.get(0));
                assertThat(shop.effects(key)).isOne();
                used.addAll(reached);
            }
            assertThat(used).containsExactlyInAnyOrder("ds_0", "ds_1");
        }

        @Test
        void aTransactionalMethodsClaimIsLeasedSoItIsCommittedBeforeTheWork() {
            String key = Keys.fresh();
            try (Pause pause = Pause.at(key)) {
                var call = Threads.start(() -> shop.bean(Shop.class).order(key));
                pause.awaitReached();

                assertThat(rows("idem_key = '" + key + "' AND state = 'running'"))
                        .containsExactlyInAnyOrder(0, 1);
                assertThat(shop.effects(key)).isZero();

                pause.release();
                call.join();
            }
            assertThat(rows("idem_key = '" + key + "' AND state = 'done'")).containsExactlyInAnyOrder(0, 1);
        }

        @Test
        void thePurgeClearsEveryShardWaitsForNoRowAndKeepsWhatIsLive() throws SQLException {
            String live = Keys.fresh();
            shop.bean(Shop.class).order(live);
            Stream.generate(Keys::fresh)
                    .limit(30)
                    .forEach(key -> shop.bean(Idempotency.class)
                            .call("brief", key, key, String.class)
                            .run(() -> key));
            assertThat(rows("operation = 'brief'")).doesNotContain(0);

            shards.forEach(shard -> Tables.jdbc(shard)
                    .update("UPDATE idem_record SET expires_at = '2001-01-01' WHERE operation = 'brief'"));
            IdempotencyPurge purge = shop.bean(IdempotencyPurge.class);

            try (Connection otherNode = shards.get(1).connect()) {
                otherNode.setAutoCommit(false);
                otherNode.createStatement().execute("SELECT id FROM idem_record FOR UPDATE");
                assertThat(Threads.start(() -> purge.purge(shop.bean(DataSource.class))))
                        .succeedsWithin(Duration.ofSeconds(30));
                otherNode.rollback();
            }
            assertThat(rows("operation = 'brief'").get(1)).isPositive();
            purge.purge(shop.bean(DataSource.class));

            assertThat(rows("operation = 'brief'")).containsOnly(0);
            assertThat(rows("idem_key = '" + live + "'")).contains(1);
        }

        @Test
        void anotherDialectFailsAtStartUpAndNamesThisOne() {
            assertThatThrownBy(() -> Node.on(settings)
                            .with("idem.jdbc.dialect", "")
                            .withoutWeb()
                            .start())
                    .rootCause()
                    .hasMessageContaining("ShardingSphere");
        }

        private List<Integer> rows(String condition) {
            return shards.stream()
                    .map(shard -> Tables.records(shard, condition))
                    .toList();
        }

        /** ShardingSphere logs each statement that it sends as "Actual SQL: ds_0 ::: ...". */
        private static List<String> shardsReachedBy(Runnable calls) {
            Logger log = (Logger) LoggerFactory.getLogger("ShardingSphere-SQL");
            ListAppender<ILoggingEvent> lines = new ListAppender<>();
            lines.start();
            log.addAppender(lines);
            log.setAdditive(false);
            log.setLevel(Level.INFO);
            calls.run();
            log.setLevel(Level.WARN);
            log.detachAppender(lines);
            return lines.list.stream()
                    .filter(line ->
                            line.getThreadName().equals(Thread.currentThread().getName()))
                    .map(ILoggingEvent::getFormattedMessage)
                    .filter(line -> line.startsWith("Actual SQL") && line.contains("idem_record"))
                    .map(line -> line.split(" ", -1)[2])
                    .toList();
        }

        private static Path configuration(List<Database> shards) {
            StringBuilder yaml = new StringBuilder("dataSources:\n");
            for (int i = 0; i < shards.size(); i++) {
                Database shard = shards.get(i);
                yaml.append("""
                          ds_%d:
                            dataSourceClassName: com.zaxxer.hikari.HikariDataSource
                            jdbcUrl: %s
                            username: %s
                            password: %s
                            maximumPoolSize: 20
                            minimumIdle: 1
                        """.formatted(
                        i, shard.url().replace("jdbc:mariadb:", "jdbc:mysql:"), shard.username(), shard.password()));
            }
            try {
                Path file = Files.createTempFile("idem-shards-", ".yaml");
                file.toFile().deleteOnExit();
                return Files.writeString(
                        file, yaml + new ClassPathResource("sharding-rules.yaml").getContentAsString(UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}

package io.idem.tests.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.Idempotency;
import io.idem.jdbc.IdempotencyArchive;
import io.idem.jdbc.IdempotencyPurge;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Threads;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

class PurgeTest {

    private static final int BATCH = 500;
    private static final int LIVE = 30_000;
    private static final String EXPIRED = "expires_at < '2002-01-01'";

    @Nested
    class Postgres extends OnServer {
        Postgres() {
            super(DatabaseServer.postgres(), "ANALYZE idem_record", """
                    SELECT pg_stat_get_xact_tuples_returned('idem_record'::regclass)
                    + pg_stat_get_xact_tuples_returned('idem_record_expiry'::regclass)""");
        }
    }

    @Nested
    class InnoDb extends OnServer {
        InnoDb() {
            super(DatabaseServer.mariadb(), "ANALYZE TABLE idem_record", """
                    SELECT SUM(variable_value) FROM information_schema.session_status
                    WHERE variable_name LIKE 'HANDLER_READ%'""");
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class OnServer {

        private final Database database;
        private final JdbcTemplate jdbc;
        private final String analyze;
        private final String rowsReadBySession;
        private Node node;
        private Node otherNode;

        OnServer(DatabaseServer server, String analyze, String rowsReadBySession) {
            this.database = server.newDatabase();
            this.jdbc = Tables.jdbc(database);
            this.analyze = analyze;
            this.rowsReadBySession = rowsReadBySession;
        }

        @BeforeAll
        void start() {
            Node.Builder builder = Node.on(database.properties())
                    .with("idem.jdbc.purge-interval", "0s")
                    .withoutWeb();
            node = builder.start(Archiving.class, Shop.class);
            otherNode = builder.start(Archiving.class, Shop.class);
            jdbc.execute("CREATE TABLE idem_archive AS SELECT * FROM idem_record");
            insert(database, LIVE, "'2999-01-01'");
        }

        @BeforeEach
        void clear() {
            jdbc.update("DELETE FROM idem_record WHERE " + EXPIRED);
            jdbc.update("DELETE FROM idem_archive");
        }

        @AfterAll
        void stop() {
            node.close();
            otherNode.close();
        }

        @Test
        void findsABatchWithoutReadingTheTable() {
            expire(2 * BATCH);
            jdbc.execute(analyze);
            List<Long> rowsRead = new ArrayList<>();
            Archiving.observer =
                    connection -> rowsRead.add(new JdbcTemplate(new SingleConnectionDataSource(connection, true))
                            .queryForObject(rowsReadBySession, Long.class));
            try {
                assertThat(purge(node)).isEqualTo(2 * BATCH);
            } finally {
                Archiving.observer = connection -> {};
            }

            assertThat(rowsRead).hasSize(2).allSatisfy(rows -> assertThat(rows).isBetween((long) BATCH, LIVE / 5L));
            assertThat(Tables.records(database, "expires_at > '2900-01-01'")).isEqualTo(LIVE);
        }

        @Test
        void nodesShareTheWorkAndArchiveEachRowOnce() {
            expire(3 * BATCH + 7);
            try (Pause pause = Pause.at("archive")) {
                CompletableFuture<Long> slow = Threads.start(() -> purge(node));
                pause.awaitReached();

                assertThat(purge(otherNode)).isEqualTo(2 * BATCH + 7);

                pause.release();
                assertThat(slow.join()).isEqualTo(BATCH);
            }
            assertThat(Tables.records(database, EXPIRED)).isZero();
            assertThat(jdbc.queryForList("SELECT idem_key FROM idem_archive", String.class))
                    .hasSize(3 * BATCH + 7)
                    .doesNotHaveDuplicates();
        }

        /** A short batch has read to the end of the expired rows, which is where a brief record goes in the index. */
        @Test
        void aPurgeInMidBatchBlocksNoNewKey() {
            expire(100);
            try (Pause pause = Pause.at("archive")) {
                CompletableFuture<Long> purge = Threads.start(() -> purge(node));
                pause.awaitReached();

                for (String key : Stream.generate(Keys::fresh).limit(40).toList()) {
                    otherNode.bean(Shop.class).order(key);
                    otherNode
                            .bean(Idempotency.class)
                            .call("brief", key, key, String.class)
                            .waitFor(Duration.ZERO)
                            .retention(Duration.ofHours(1))
                            .run(() -> key);
                    assertThat(Tables.records(database, "state = 'done' AND idem_key = '" + key + "'"))
                            .isEqualTo(2);
                }

                assertThat(purge).isNotDone();
                pause.release();
                assertThat(purge.join()).isEqualTo(100);
            }
        }

        @Test
        void rowsStayIfTheArchiveFails() {
            expire(10);
            jdbc.execute("ALTER TABLE idem_archive RENAME TO away");
            try {
                assertThatThrownBy(() -> purge(node)).hasMessageContaining("idem_archive");
            } finally {
                jdbc.execute("ALTER TABLE away RENAME TO idem_archive");
            }

            assertThat(Tables.records(database, EXPIRED)).isEqualTo(10);
        }

        private void expire(int rows) {
            insert(database, rows, "'2001-01-01'");
        }

        /** On a new session for each batch, whose counters start from nothing. */
        private long purge(Node on) {
            return on.bean(IdempotencyPurge.class).purge(Tables.unpooled(database));
        }
    }

    static class Archiving {

        static volatile Consumer<Connection> observer = connection -> {};

        // docs:archive
        @Bean
        IdempotencyArchive archive() {
            return (connection, ids) -> {
                try (PreparedStatement copy = connection.prepareStatement(
                        "INSERT INTO idem_archive SELECT * FROM idem_record WHERE id = ?")) {
                    for (byte[] id : ids) {
                        copy.setBytes(1, id);
                        copy.executeUpdate();
                    }
                }
            };
        }
        // docs:end

        @Bean
        @Primary
        IdempotencyArchive observedArchive() {
            return (connection, ids) -> {
                observer.accept(connection);
                archive().archive(connection, ids);
                Pause.point("archive");
            };
        }
    }

    /** Adds finished records in one statement. */
    static void insert(Database database, int rows, String expiry) {
        boolean postgres = database.url().startsWith("jdbc:postgresql:");
        String key = "concat('" + Keys.fresh() + "', seq)";
        String id = postgres ? "sha256(" + key + "::bytea)" : "unhex(sha2(" + key + ", 256))";
        String numbers = postgres ? "generate_series(1, " + rows + ") AS seq" : "seq_1_to_" + rows;
        Tables.jdbc(database).update("""
                INSERT INTO idem_record (id, format, state, owner, fingerprint, audience, namespace, operation,
                idem_key, caller, trace_id, created_at, lease_until, expires_at)
                SELECT %s, 1, 'done', '', '', '', 'tests', 'old', %s, '', '', %3$s, %3$s, %3$s FROM %4$s
                """.formatted(id, key, expiry, numbers));
    }
}

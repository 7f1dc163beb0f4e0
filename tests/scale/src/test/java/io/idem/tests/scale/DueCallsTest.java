package io.idem.tests.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.internal.key.Digest;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoredRecord;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** The finisher finds its one due call without reading the open calls that are not due. */
class DueCallsTest {

    private static final int OTHERS = 100_000;
    private static final int MOST_READS = 20;
    private static final Duration DAY = Duration.ofDays(1);

    @Test
    void onPostgres() {
        inTable(
                DatabaseServer.postgres().newDatabase(),
                "SELECT sha256(seq::text::bytea) AS id, seq FROM generate_series(1, " + OTHERS + ") AS seq",
                "now() + (%s) * interval '1 day'",
                "ANALYZE idem_record",
                // A session publishes its counters some time after a transaction, so this adds the unpublished ones.
                """
                SELECT sum(pg_stat_get_tuples_returned(oid) + pg_stat_get_xact_tuples_returned(oid))
                FROM pg_class WHERE relname LIKE 'idem_record%'""");
    }

    @Test
    void onMariaDb() {
        inTable(
                DatabaseServer.mariadb().newDatabase(),
                "SELECT unhex(lpad(hex(seq), 64, '0')) AS id, seq FROM seq_1_to_" + OTHERS,
                "UTC_TIMESTAMP(6) + INTERVAL (%s) DAY",
                "ANALYZE TABLE idem_record",
                """
                SELECT SUM(variable_value) FROM information_schema.session_status
                WHERE variable_name IN ('HANDLER_READ_KEY', 'HANDLER_READ_NEXT', 'HANDLER_READ_PREV', 'ROWS_READ')""");
    }

    @Test
    void onRedis() {
        try (RedisServer redis = RedisServer.start();
                Node node =
                        start(Node.on(Setup.REDIS).with(redis.properties()).with("idem.redis.key-prefix", "idem:"))) {
            SearchableStore store = node.bean(SearchableStore.class);
            // The first listing waits until the node has read every key for its index of open records.
            store.findInDoubt("tests", 1);
            store.claim(lapsedCall().withDueAfter(DAY));
            redis.command("EVAL", """
                    local hint = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')
                    local key, owner = hint[1]:sub(1, -17), hint[1]:sub(-16)
                    local record, ttl = redis.call('GET', key), string.format('%.0f', redis.call('PTTL', key))
                    for i = 1, ARGV[1] do
                      local other = 'idem:' .. string.format('%032d', i)
                      redis.call('SET', other, record, 'PX', ttl)
                      redis.call('SADD', 'idem:running:0', other .. owner)
                      redis.call('ZADD', KEYS[1], hint[2], other .. owner)
                    end""", "1", redis.command("KEYS", "idem:due:*"), String.valueOf(OTHERS));
            Pattern reads = Pattern.compile("cmdstat_(?:get|scan|sscan|zrangebyscore):calls=(\\d+)");

            assertFindsWithFewReads(
                    store,
                    addDueCall(store),
                    () -> reads.matcher(redis.command("INFO", "commandstats"))
                            .results()
                            .mapToLong(calls -> Long.parseLong(calls.group(1)))
                            .sum());
        }
    }

    /** A third of the other calls have an ordinary expiry, a third are kept for ever, and a third are due tomorrow. */
    private static void inTable(Database database, String ids, String inDays, String analyze, String rowsRead) {
        try (Node node = start(Node.on(database.properties()))) {
            SearchableStore store = node.bean(SearchableStore.class);
            JdbcTemplate onlyConnection = new JdbcTemplate(node.bean(DataSource.class));
            String lifetime = "CASE seq %% 3 WHEN 0 THEN 1 WHEN 1 THEN %d ELSE %d END"
                    .formatted(
                            Claim.FOREVER.toDays(),
                            Claim.KEPT_AFTER_DUE.plus(DAY).toDays());
            Tables.jdbc(database).update("""
                    INSERT INTO idem_record (id, format, state, owner, fingerprint, audience, namespace, operation,
                    idem_key, caller, trace_id, created_at, lease_until, expires_at)
                    SELECT id, 1, 'running', '', '', '', 'tests', 'pay', '', '', '', %s, %1$s, %s FROM (%s) AS ids
                    """.formatted(inDays.formatted(-1), inDays.formatted(lifetime), ids));
            Claim due = addDueCall(store);
            LongSupplier reads = () -> onlyConnection.queryForObject(rowsRead, Long.class);

            // The planner must choose well both before and after it has statistics of the new rows.
            assertFindsWithFewReads(store, due, reads);
            Tables.jdbc(database).execute(analyze);
            assertFindsWithFewReads(store, due, reads);
        }
    }

    private static void assertFindsWithFewReads(SearchableStore store, Claim due, LongSupplier reads) {
        // PostgreSQL may change to a generic plan once its driver has prepared a statement and run it five times.
        for (int poll = 0; poll < 12; poll++) {
            long before = reads.getAsLong();

            assertThat(findDue(store)).extracting(StoredRecord::id).containsExactly(due.id());

            assertThat(reads.getAsLong() - before).isBetween(1L, (long) MOST_READS);
        }
    }

    private static Claim addDueCall(SearchableStore store) {
        Claim due = lapsedCall().withDueAfter(Duration.ZERO);
        store.claim(due);
        await().until(() -> !findDue(store).isEmpty());
        return due;
    }

    private static List<StoredRecord> findDue(SearchableStore store) {
        return store.findDue("tests", Set.of("pay", "refund"), 10);
    }

    private static Claim lapsedCall() {
        Bytes id = new Digest().add(Keys.fresh()).full();
        Label label = new Label("tests", "pay", "key", "", "");
        return new Claim(id, UUID.randomUUID(), id.slice(0, 16), Bytes.EMPTY, label, Duration.ZERO, DAY);
    }

    /** With one connection, so that its session's counters show all that the store reads. */
    private static Node start(Node.Builder node) {
        return node.with("spring.datasource.hikari.maximum-pool-size", "1")
                .with("idem.jdbc.purge-interval", "0s")
                .withoutWeb()
                .start();
    }
}

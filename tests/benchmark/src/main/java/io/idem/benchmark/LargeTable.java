package io.idem.benchmark;

import io.idem.benchmark.Lab.Kind;
import io.idem.jdbc.IdempotencyPurge;
import java.io.IOException;
import java.util.DoubleSummaryStatistics;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.springframework.transaction.support.TransactionTemplate;

/** First calls on a table with millions of rows, and the purge of some of them. */
record LargeTable(Lab lab, Options options, Report report) {

    /** Copies of a real record. They expire in the order of their making, and the oldest 2 in 100 have. */
    private static final String FILL = """
            CREATE TEMPORARY TABLE model ON COMMIT DROP AS SELECT * FROM idem_record LIMIT 1;
            TRUNCATE idem_record;
            ALTER TABLE idem_record DROP CONSTRAINT idem_record_pkey;
            INSERT INTO idem_record
            SELECT sha256(int4send(n)), format, state, owner, fingerprint, audience, namespace, operation, idem_key,
                caller, trace_id, created_at, lease_until, now() + (n::float8 / %1$d - 0.02) * interval '7 days', result
            FROM model, (SELECT generate_series(1, %1$d) AS n) AS numbers;
            ALTER TABLE idem_record ADD PRIMARY KEY (id)
            """;

    void run() throws IOException, InterruptedException {
        App small = lab.app(Kind.TABLE);
        App large = lab.app(Kind.LARGE_TABLE);
        large.post("/idem", UUID.randomUUID().toString()).join();
        large.bean(TransactionTemplate.class)
                .executeWithoutResult(status -> large.execute(FILL.formatted(options.rows())));
        // Autovacuum would otherwise do this during the rounds.
        large.execute("VACUUM ANALYZE idem_record");
        large.execute("CHECKPOINT");
        small.execute("TRUNCATE idem_record");

        Variant empty = new Variant("Empty at the start", seconds -> Sample.ofFirstCalls(small, "/idem", seconds));
        Variant full = new Variant(
                Report.number(options.rows()) + " rows", seconds -> Sample.ofFirstCalls(large, "/idem", seconds));
        Variant.compare("First calls on a large table", options, report, empty, full);
        report.atLeast("Large table: share of an empty one", 0.9, full.shareOf(empty));

        purgeBesideInserts(large);
    }

    /** The load goes on until the purge has ended, and starts before it. */
    private void purgeBesideInserts(App large) throws IOException, InterruptedException {
        record Purged(long rows, long nanos) {}
        CompletableFuture<Purged> purge = CompletableFuture.supplyAsync(
                () -> {
                    long start = System.nanoTime();
                    long rows = large.bean(IdempotencyPurge.class).purge(large.bean(DataSource.class));
                    return new Purged(rows, System.nanoTime() - start);
                },
                CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS));
        DoubleSummaryStatistics inserts = new DoubleSummaryStatistics();
        while (!purge.isDone()) {
            inserts.accept(Wrk.start(large.uri("/idem"), Wrk.Keys.fresh(0), Wrk.CONNECTIONS, 2 * options.seconds())
                    .await()
                    .perSecond());
        }
        double perSecond = purge.join().rows() * 1e9 / purge.join().nanos();
        report.text("One node purged " + Report.number((double) purge.join().rows())
                + " expired rows from the large table, at " + Report.number(perSecond) + " a second, beside "
                + Report.number(inserts.getAverage()) + " first calls a second.");
        report.atLeast("Purged rows a second, against the inserts beside them", inserts.getAverage(), perSecond);
    }
}

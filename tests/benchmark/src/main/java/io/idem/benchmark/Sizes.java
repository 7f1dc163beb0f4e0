package io.idem.benchmark;

import io.idem.IdempotencyRecords;
import io.idem.benchmark.Lab.Kind;
import java.io.IOException;
import java.util.UUID;

/** The room that the records of real calls take, from empty stores. */
record Sizes(Lab lab, Options options, Report report) {

    void run() throws IOException, InterruptedException {
        App redis = lab.app(Kind.REDIS);
        App table = lab.app(Kind.TABLE);
        int seconds = options.rounds() * options.seconds() / 2 + 1;

        lab.redis().command("FLUSHALL", "SYNC");
        // Builds the index again, as a node's start does.
        redis.bean(IdempotencyRecords.class).listInDoubt(1);
        Sample.ofFirstCalls(redis, "/idem", seconds);
        // Last, when order numbers have as many digits as most had.
        int body = redis.post("/idem", UUID.randomUUID().toString()).join().length();
        report.table("Bytes for a record with a body of " + body + " bytes", "Store", "Records", "Bytes for each");
        long start = System.nanoTime();
        int inDoubt = redis.bean(IdempotencyRecords.class).listInDoubt(1000).size();
        double listing = (System.nanoTime() - start) / 1e6;
        double keys = Double.parseDouble(lab.redis().command("DBSIZE"));
        long full = usedMemory();
        lab.redis().command("FLUSHALL", "SYNC");
        double perKey = (full - usedMemory()) / keys;
        report.row("Redis, `used_memory`", keys, perKey);
        report.atMost("Redis bytes for a record, beside the body", 250, perKey - body);

        table.execute("TRUNCATE idem_record");
        Sample.ofFirstCalls(table, "/idem", seconds);
        double rows = (double) table.number("SELECT count(*) FROM idem_record");
        report.row("PostgreSQL, table", rows, table.number("SELECT pg_table_size('idem_record')") / rows);
        report.row("PostgreSQL, indexes", rows, table.number("SELECT pg_indexes_size('idem_record')") / rows);
        report.text("Listing the " + inDoubt + " records in doubt among " + Report.number(keys) + " in Redis took "
                + Report.number(listing) + " ms.");
    }

    private long usedMemory() {
        return Long.parseLong(lab.redis().command("INFO", "memory").replaceAll("(?s).*\\bused_memory:(\\d+).*", "$1"));
    }
}

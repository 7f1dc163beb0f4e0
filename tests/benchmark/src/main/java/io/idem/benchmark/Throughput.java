package io.idem.benchmark;

import io.idem.benchmark.Lab.Kind;
import io.idem.internal.store.RecordCache;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Calls a second: idem beside the other guards, beside no idem, and without its Redis. */
record Throughput(Lab lab, Options options, Report report) {

    private static final int REPEATED_KEYS = 96;

    void firstCalls() throws IOException, InterruptedException {
        Variant bare = first("No guard", Kind.WITHOUT_IDEM, "/bare");
        Variant redisByHand = first("By hand, Redis", Kind.WITHOUT_IDEM, "/redis");
        Variant redis = first("idem, Redis", Kind.REDIS, "/idem");
        Variant redisson = first("Redisson lock", Kind.WITHOUT_IDEM, "/redisson");
        Variant tableByHand = first("By hand, table", Kind.WITHOUT_IDEM, "/table");
        Variant table = first("idem, table", Kind.TABLE, "/idem");
        Variant both = first("idem, both", Kind.BOTH, "/idem");
        Variant serviceByHand = first("By hand, three commits", Kind.WITHOUT_IDEM, "/table-service");
        Variant service = first("idem over a service", Kind.TABLE, "/idem-service");
        Variant.compare(
                "First calls",
                options,
                report,
                bare,
                redisson,
                redisByHand,
                redis,
                tableByHand,
                table,
                both,
                serviceByHand,
                service);
        report.atLeast("First calls, Redis: share of the guard by hand", 0.95, redis.shareOf(redisByHand));
        report.atLeast("First calls, Redis: share of Redisson", 1, redis.shareOf(redisson));
        report.atLeast("First calls, table: share of the guard by hand", 0.95, table.shareOf(tableByHand));
        report.atLeast("First calls, both: share of the table's guard by hand", 0.85, both.shareOf(tableByHand));
        report.atLeast("First calls over a service: share of the guard by hand", 0.95, service.shareOf(serviceByHand));
    }

    void mariadb() throws IOException, InterruptedException {
        new WarmUp(lab, options)
                .runOn(
                        lab.app(Kind.MARIADB_WITHOUT_IDEM).uri("/table"),
                        lab.app(Kind.MARIADB_TABLE).uri("/idem"));
        for (boolean repeats : List.of(false, true)) {
            String title = repeats ? "Repeats on MariaDB" : "First calls on MariaDB";
            Variant byHand = either(repeats, "By hand, table", Kind.MARIADB_WITHOUT_IDEM, "/table");
            Variant table = either(repeats, "idem, table", Kind.MARIADB_TABLE, "/idem");
            Variant.compare(title, options, report, byHand, table);
            report.atLeast(title + ": share of the guard by hand", repeats ? 0.9 : 0.95, table.shareOf(byHand));
        }
    }

    void repeats() throws IOException, InterruptedException {
        Variant redisByHand = repeated("By hand, Redis", Kind.WITHOUT_IDEM, "/redis");
        Variant redis = repeated("idem, Redis", Kind.REDIS, "/idem");
        Variant both = repeated("idem, both", Kind.BOTH, "/idem");
        Variant redisson = repeated("Redisson lock", Kind.WITHOUT_IDEM, "/redisson");
        Variant tableByHand = repeated("By hand, table", Kind.WITHOUT_IDEM, "/table");
        Variant table = repeated("idem, table", Kind.TABLE, "/idem");
        Variant.compare("Repeats", options, report, redisByHand, redis, both, redisson, tableByHand, table);
        report.atLeast("Repeats, Redis: share of the guard by hand", 0.9, redis.shareOf(redisByHand));
        report.atLeast("Repeats, both: share of the Redis guard by hand", 0.9, both.shareOf(redisByHand));
        report.atLeast("Repeats, table: share of the guard by hand", 0.9, table.shareOf(tableByHand));
    }

    void reactive() throws IOException, InterruptedException {
        App plain = lab.app(Kind.REACTIVE_WITHOUT_IDEM);
        new WarmUp(lab, options)
                .runOn(
                        plain.uri("/redis"),
                        plain.uri("/table"),
                        lab.app(Kind.REACTIVE_REDIS).uri("/idem"),
                        lab.app(Kind.REACTIVE_TABLE).uri("/idem"));
        for (boolean repeats : List.of(false, true)) {
            String title = repeats ? "Reactive repeats" : "Reactive first calls";
            Variant redisByHand = either(repeats, "By hand, Redis", Kind.REACTIVE_WITHOUT_IDEM, "/redis");
            Variant redis = either(repeats, "idem, Redis", Kind.REACTIVE_REDIS, "/idem");
            Variant tableByHand = either(repeats, "By hand, table", Kind.REACTIVE_WITHOUT_IDEM, "/table");
            Variant table = either(repeats, "idem, table", Kind.REACTIVE_TABLE, "/idem");
            Variant.compare(title, options, report, redisByHand, redis, tableByHand, table);
            report.atLeast(title + ", Redis: share of the guard by hand", 0.9, redis.shareOf(redisByHand));
            report.atLeast(title + ", table: share of the guard by hand", 0.9, table.shareOf(tableByHand));
        }
    }

    private Variant either(boolean repeats, String name, Kind kind, String path) {
        return repeats ? repeated(name, kind, path) : first(name, kind, path);
    }

    void unguarded() throws IOException, InterruptedException {
        Variant without = quotes("Without idem", Kind.WITHOUT_IDEM);
        Variant with = quotes("With idem", Kind.BOTH);
        Variant.compare("An endpoint without the annotation", options, report, without, with);
        report.atLeast("No annotation: share of the same without idem", 0.99, with.shareOf(without));

        Variant unwatched = first("Without idem", Kind.WITHOUT_IDEM, "/bare");
        Variant watched = first("With idem", Kind.BOTH, "/bare");
        Variant.compare("An insert without the annotation", options, report, unwatched, watched);
        report.atLeast("No annotation, an insert: share of the same without idem", 0.99, watched.shareOf(unwatched));
    }

    void frozenRedis() throws IOException, InterruptedException {
        Variant table = first("idem, table", Kind.TABLE, "/idem");
        Variant frozen = new Variant("idem, both, Redis frozen", this::afterASecondFrozen);
        Variant.compare("First calls with Redis frozen", options, report, table, frozen);
        report.atLeast("Redis frozen: share of idem on the table", 0.9, frozen.shareOf(table));
    }

    private Sample afterASecondFrozen(int seconds) throws IOException, InterruptedException {
        App app = lab.app(Kind.BOTH);
        lab.redis().freeze();
        Sample sample;
        try {
            Sample.ofFirstCalls(app, "/idem", 1);
            sample = Sample.ofFirstCalls(app, "/idem", seconds);
        } finally {
            lab.redis().thaw();
        }
        // Each round must meet the freeze anew.
        for (int tries = 0; !app.bean(RecordCache.class).isAvailable(); tries++) {
            if (tries == 600) {
                throw new IllegalStateException("idem has not gone back to Redis");
            }
            Thread.sleep(50);
        }
        return sample;
    }

    private Variant first(String name, Kind kind, String path) {
        App app = lab.app(kind);
        return new Variant(name, seconds -> Sample.ofFirstCalls(app, path, seconds));
    }

    private Variant repeated(String name, Kind kind, String path) {
        App app = lab.app(kind);
        Wrk.Keys keys = Wrk.Keys.fresh(REPEATED_KEYS);
        if (!answers(app, path, keys).equals(answers(app, path, keys))) {
            throw new IllegalStateException(name + " does not replay its answers");
        }
        return new Variant(name, seconds -> Sample.withoutEffect(app, path, keys, seconds));
    }

    private static List<String> answers(App app, String path, Wrk.Keys keys) {
        List<CompletableFuture<String>> sent = IntStream.range(0, keys.count())
                .mapToObj(number -> app.post(path, keys.get(number)))
                .toList();
        return sent.stream().map(CompletableFuture::join).toList();
    }

    private Variant quotes(String name, Kind kind) {
        App app = lab.app(kind);
        return new Variant(name, seconds -> Sample.withoutEffect(app, "/quote", Wrk.Keys.fresh(0), seconds));
    }
}

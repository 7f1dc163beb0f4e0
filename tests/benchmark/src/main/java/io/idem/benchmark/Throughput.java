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

    void compare(boolean repeats) throws IOException, InterruptedException {
        for (Contest contest : options.contests()) {
            String title = (repeats ? "Repeats, " : "First calls, ") + contest.name();
            Variant[] variants = contest.entrants(lab, repeats, false).stream()
                    .map(entrant -> repeats ? repeated(entrant) : first(entrant.name(), entrant.app(), entrant.path()))
                    .toArray(Variant[]::new);
            Variant.compare(title, options, report, variants);
            report.atLeast(
                    title + ": share of the guard by hand",
                    repeats ? contest.repeatTarget() : contest.firstTarget(),
                    variants[1].shareOf(variants[0]));
        }
    }

    void otherGuards() throws IOException, InterruptedException {
        Variant.compare(
                "First calls without a guard, and under a lock",
                options,
                report,
                first("No guard", Kind.WITHOUT_IDEM, "/bare"),
                first("Redisson lock", Kind.WITHOUT_IDEM, "/redisson"),
                first("idem, Redis", Kind.REDIS, "/idem"));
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
        return first(name, lab.app(kind), path);
    }

    private static Variant first(String name, App app, String path) {
        return new Variant(name, seconds -> Sample.ofFirstCalls(app, path, seconds));
    }

    private static Variant repeated(Contest.Entrant entrant) {
        String name = entrant.name();
        App app = entrant.app();
        String path = entrant.path();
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

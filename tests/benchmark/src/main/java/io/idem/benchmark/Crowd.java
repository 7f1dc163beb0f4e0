package io.idem.benchmark;

import io.idem.benchmark.Lab.Kind;
import io.idem.benchmark.app.SlowCall;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** Another endpoint, while clients repeat one slow call without a pause. */
record Crowd(Lab lab, Options options, Report report) {

    private static final int CLIENTS = 200;
    private static final int OTHER_CLIENTS = 4;

    void run() throws IOException, InterruptedException {
        report.table(
                "Another endpoint while 200 clients repeat one slow call",
                "Set-up",
                "Repeats a second",
                "Other calls a second",
                "Their p99, ms",
                "Their errors",
                "Found the pool empty");
        measure("Redis", lab.app(Kind.REDIS));
        measure("table", lab.app(Kind.TABLE));
        measure("both", lab.app(Kind.BOTH));
    }

    private void measure(String name, App app) throws IOException, InterruptedException {
        int seconds = 2 * options.seconds();
        SlowCall slow = app.bean(SlowCall.class);
        Wrk.Keys key = Wrk.Keys.fresh(1);
        long before = app.lastOrder();
        CompletableFuture<String> first = app.post("/slow", key.get(0));
        slow.awaitBegun();
        Wrk.Result repeats;
        Wrk.Result others;
        try {
            Wrk crowd = Wrk.start(app.uri("/slow"), key, CLIENTS, seconds);
            others = Wrk.start(app.uri("/other"), Wrk.Keys.fresh(0), OTHER_CLIENTS, seconds)
                    .await();
            repeats = crowd.await();
        } finally {
            slow.letGo();
        }
        first.join();
        app.checkOrders(before, 1 + others.requests() - others.refused(), 1 + others.requests() + OTHER_CLIENTS);
        long errors = others.refused() + others.broken();
        report.row(name, repeats.perSecond(), others.perSecond(), others.p99Millis(), errors, slow.waits());
        report.atMost(
                "200 repeating clients, " + name + ": other calls that fail or wait for a connection",
                0,
                (double) errors + slow.waits());
    }
}

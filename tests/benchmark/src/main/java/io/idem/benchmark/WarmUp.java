package io.idem.benchmark;

import io.idem.benchmark.Lab.Kind;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.util.List;

/**
 * Lets the JIT compiler see every path. Under full load its thread would hardly get a core, so this takes few
 * connections, and keeps them busy by not waiting for the disk.
 */
record WarmUp(Lab lab, Options options) {

    private static final int CONNECTIONS = 3;

    void run() throws IOException, InterruptedException {
        App plain = lab.app(Kind.WITHOUT_IDEM);
        List<URI> guarded = List.of(
                plain.uri("/redis"),
                plain.uri("/redisson"),
                plain.uri("/table-service"),
                lab.app(Kind.TABLE).uri("/idem-service"),
                plain.uri("/table"),
                lab.app(Kind.REDIS).uri("/idem"),
                lab.app(Kind.TABLE).uri("/idem"),
                lab.app(Kind.BOTH).uri("/idem"));
        configure(plain, "SET synchronous_commit = off");
        for (int pass = 1; pass <= options.warmUp(); pass++) {
            long compiled = compilerMillis();
            long requests =
                    load(plain.uri("/bare"), 0) + load(lab.app(Kind.BOTH).uri("/quote"), 0);
            requests += load(plain.uri("/quote"), 0) + load(lab.app(Kind.BOTH).uri("/bare"), 0);
            for (URI endpoint : guarded) {
                requests += load(endpoint, 0);
                if (pass % 2 == 1) {
                    requests += load(endpoint, 50);
                }
            }
            System.err.printf(
                    "Warm-up %d: %d requests, %d ms of compiling%n", pass, requests, compilerMillis() - compiled);
        }
        configure(plain, "RESET synchronous_commit");
        while (plain.number("SELECT (current_setting('synchronous_commit') = 'on')::int") == 0) {
            Thread.sleep(20);
        }
    }

    void runOn(URI... endpoints) throws IOException, InterruptedException {
        for (int pass = 1; pass <= options.warmUp(); pass++) {
            for (URI endpoint : endpoints) {
                load(endpoint, 0);
                load(endpoint, 50);
            }
        }
    }

    private static long load(URI endpoint, int keys) throws IOException, InterruptedException {
        return Wrk.start(endpoint, Wrk.Keys.fresh(keys), CONNECTIONS, 1).await().requests();
    }

    private static void configure(App app, String setting) {
        app.execute("ALTER SYSTEM " + setting);
        app.execute("SELECT pg_reload_conf()");
    }

    private static long compilerMillis() {
        return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    }
}

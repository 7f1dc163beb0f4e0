package io.idem.benchmark;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.util.List;

/**
 * Sends load until the JIT compiler is idle. Under full load its thread would hardly get a core, so most of the load takes few
 * connections. Full load takes other paths through pools and locks, so each pass has a second of that too.
 */
record WarmUp(Lab lab, Options options) {

    private static final int FEW_CONNECTIONS = 3;

    /** The compiler counts as idle when it has worked for less than this share of a pass. */
    private static final double IDLE = 0.05;

    void run(List<URI> guarded, List<URI> unguarded) throws IOException, InterruptedException {
        // Commits that do not wait for the disk keep the few connections busy.
        App plain = lab.app(Lab.Kind.WITHOUT_IDEM);
        configure(plain, "SET synchronous_commit = off");
        double busy = 1;
        for (int pass = 1; pass <= options.warmUp() && busy >= IDLE; pass++) {
            long start = System.nanoTime();
            long compiled = compilerMillis();
            for (URI endpoint : guarded) {
                load(endpoint, 0, Wrk.CONNECTIONS);
                load(endpoint, 0, FEW_CONNECTIONS);
                load(endpoint, 50, FEW_CONNECTIONS);
            }
            for (URI endpoint : unguarded) {
                load(endpoint, 0, FEW_CONNECTIONS);
            }
            busy = (compilerMillis() - compiled) / ((System.nanoTime() - start) / 1e6);
            System.err.printf("Warm-up %d: the compiler was busy for %.0f%% of the time%n", pass, 100 * busy);
        }
        configure(plain, "RESET synchronous_commit");
        while (plain.number("SELECT (current_setting('synchronous_commit') = 'on')::int") == 0) {
            Thread.sleep(20);
        }
    }

    private static void load(URI endpoint, int keys, int connections) throws IOException, InterruptedException {
        Wrk.Result result =
                Wrk.start(endpoint, Wrk.Keys.fresh(keys), connections, 1).await();
        if (result.refused() == result.requests() && result.requests() > 0) {
            throw new IllegalStateException("Nothing but errors from " + endpoint);
        }
    }

    private static void configure(App app, String setting) {
        app.execute("ALTER SYSTEM " + setting);
        app.execute("SELECT pg_reload_conf()");
    }

    private static long compilerMillis() {
        return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    }
}

package io.idem.benchmark;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;

/** One run of load on one endpoint, with the CPU time for each request in microseconds. */
record Sample(Wrk.Result load, double applicationCpu, double storesCpu) {

    /** Each request has a new key, and must add one order. */
    static Sample ofFirstCalls(App app, String path, int seconds) throws IOException, InterruptedException {
        return ofFirstCalls(app, path, seconds, Wrk.FULL_LOAD);
    }

    static Sample ofFirstCalls(App app, String path, int seconds, int rate) throws IOException, InterruptedException {
        long before = app.lastOrder();
        Sample sample = of(app, path, Wrk.Keys.fresh(0), seconds, rate);
        // wrk does not count the requests that are under way when it stops.
        app.checkOrders(before, sample.load.requests(), sample.load.requests() + Wrk.CONNECTIONS);
        return sample;
    }

    /** No request may add an order. */
    static Sample withoutEffect(App app, String path, Wrk.Keys keys, int seconds)
            throws IOException, InterruptedException {
        long before = app.lastOrder();
        Sample sample = of(app, path, keys, seconds, Wrk.FULL_LOAD);
        app.checkOrders(before, 0, 0);
        return sample;
    }

    private static Sample of(App app, String path, Wrk.Keys keys, int seconds, int rate)
            throws IOException, InterruptedException {
        ProcessHandle self = ProcessHandle.current();
        Map<ProcessHandle, Long> storesBefore =
                self.descendants().collect(Collectors.toMap(store -> store, Sample::cpuMicros));
        long before = cpuMicros(self);
        Wrk.Result load =
                Wrk.start(app.uri(path), keys, Wrk.CONNECTIONS, seconds, rate).await();
        double application = cpuMicros(self) - before;
        double stores = self.descendants()
                .mapToLong(store -> Math.max(0, cpuMicros(store) - storesBefore.getOrDefault(store, 0L)))
                .sum();
        if (load.refused() + load.broken() > 0) {
            throw new IllegalStateException("Errors from " + path + ": " + load);
        }
        return new Sample(load, application / load.requests(), stores / load.requests());
    }

    private static long cpuMicros(ProcessHandle process) {
        return process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos() / 1000;
    }
}

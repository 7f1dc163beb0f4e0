package io.idem.benchmark;

import io.idem.benchmark.micro.CallBenchmark;
import io.idem.benchmark.micro.FingerprintBenchmark;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the JMH benchmarks with the allocation profiler, each in a JVM of its own. */
record Micro(Options options, Report report) {

    private record Cost(double micros, double error, double kilobytes) {

        static Cost of(RunResult run) {
            return new Cost(
                    run.getPrimaryResult().getScore(),
                    run.getPrimaryResult().getScoreError(),
                    Objects.requireNonNull(run.getSecondaryResults().get("gc.alloc.rate.norm"))
                                    .getScore()
                            / 1024);
        }
    }

    void run() throws RunnerException {
        report.table(
                "JMH: a first call with 1 KB of JSON on the memory store", "Call", "µs", "± (99.9%)", "KB allocated");
        Cost bare = call("Handler without idem", "bareHandler");
        Cost handler = call("Guarded handler", "guardedHandler");
        Cost method = call("Guarded method", "guardedMethod");
        report.atMost("JMH, handler: µs that idem adds", 6, handler.micros() - bare.micros());
        report.atMost("JMH, handler: KB that idem adds", 5, handler.kilobytes() - bare.kilobytes());
        report.atMost("JMH, method: µs", 10, method.micros());
        report.atMost("JMH, method: KB", 8, method.kilobytes());

        report.table("JMH: fingerprints", "Content", "KB", "µs", "µs for each KB", "KB allocated");
        fingerprints("JSON", "json");
        List<Cost> uploads = fingerprints("Upload", "upload");
        report.atMost(
                "KB allocated for an upload of 10 MB",
                64,
                uploads.get(uploads.size() - 1).kilobytes());
    }

    private Cost call(String name, String benchmark) throws RunnerException {
        Cost cost = Cost.of(
                jmh(CallBenchmark.class, benchmark, 1000L * options.warmUp()).get(0));
        report.row(name, cost.micros(), cost.error(), cost.kilobytes());
        return cost;
    }

    private List<Cost> fingerprints(String name, String benchmark) throws RunnerException {
        List<Cost> costs = new ArrayList<>();
        List<Double> perKilobyte = new ArrayList<>();
        for (RunResult run : jmh(FingerprintBenchmark.class, benchmark, 150L * options.warmUp())) {
            int kilobytes = Integer.parseInt(run.getParams().getParam("kilobytes"));
            Cost cost = Cost.of(run);
            costs.add(cost);
            perKilobyte.add(cost.micros() / kilobytes);
            report.row(name, kilobytes, cost.micros(), cost.micros() / kilobytes, cost.kilobytes());
        }
        report.atMost(
                name + " fingerprint: time for each KB at 10 MB, over that at 10 KB",
                2,
                perKilobyte.get(perKilobyte.size() - 1) / perKilobyte.get(0));
        return costs;
    }

    private List<RunResult> jmh(Class<?> type, String benchmark, long warmUpMillis) throws RunnerException {
        return List.copyOf(new Runner(new OptionsBuilder()
                        .include(type.getName() + "." + benchmark)
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.MICROSECONDS)
                        .forks(1)
                        .warmupIterations(1)
                        .warmupTime(TimeValue.milliseconds(warmUpMillis))
                        .measurementIterations(5)
                        .measurementTime(TimeValue.milliseconds(warmUpMillis / 10))
                        .addProfiler(GCProfiler.class)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .run());
    }
}

package io.idem.benchmark;

import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.springframework.util.ClassUtils;

/** Runs the parts that were asked for. The report goes to standard output, and progress to standard error. */
public final class Benchmark {

    private static final Set<Options.Part> WARM_UP_BY_THEMSELVES = Set.of(
            Options.Part.MICRO, Options.Part.MARIADB, Options.Part.REACTIVE, Options.Part.SIZES, Options.Part.FINISHER);

    private Benchmark() {}

    public static void main(String[] arguments) throws Exception {
        Options options;
        try {
            options = Options.parse(arguments);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage());
            System.exit(2);
            return;
        }
        run(options);
    }

    private static void run(Options options) throws Exception {
        Report report = new Report();
        report.text("%d cores (%s), Java %s, fsync %s, %d rounds of %d s, %d connections, Micrometer %s."
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.arch"),
                        Runtime.version(),
                        options.fsync() ? "on" : "off",
                        options.rounds(),
                        options.seconds(),
                        Wrk.CONNECTIONS,
                        ClassUtils.isPresent("io.micrometer.core.instrument.MeterRegistry", null)
                                ? "present"
                                : "absent"));
        try (Lab lab = new Lab(options)) {
            Throughput throughput = new Throughput(lab, options, report);
            boolean warm = false;
            for (Options.Part part : options.parts()) {
                if (!warm && !WARM_UP_BY_THEMSELVES.contains(part)) {
                    new WarmUp(lab, options).run();
                    warm = true;
                }
                Instant start = Instant.now();
                switch (part) {
                    case MICRO -> new Micro(options, report).run();
                    case FIRST -> throughput.firstCalls();
                    case REPEATS -> throughput.repeats();
                    case MARIADB -> throughput.mariadb();
                    case REACTIVE -> throughput.reactive();
                    case UNGUARDED -> throughput.unguarded();
                    case FROZEN -> throughput.frozenRedis();
                    case CROWD -> new Crowd(lab, options, report).run();
                    case LARGE -> new LargeTable(lab, options, report).run();
                    case FINISHER -> new Finishing(lab, report).run();
                    case SIZES -> new Sizes(lab, options, report).run();
                }
                System.err.println(
                        part + " took " + Duration.between(start, Instant.now()).toSeconds() + " s");
            }
        } finally {
            report.targets();
        }
    }
}

package io.idem.benchmark;

import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;

/** Runs the parts that were asked for. The report goes to standard output, and progress to standard error. */
public final class Benchmark {

    private static final Set<Options.Part> NEED_NO_WARM_UP =
            Set.of(Options.Part.MICRO, Options.Part.START, Options.Part.SIZES, Options.Part.FINISHER);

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
                if (!warm && !NEED_NO_WARM_UP.contains(part)) {
                    warmUp(lab, options);
                    warm = true;
                }
                Instant start = Instant.now();
                switch (part) {
                    case MICRO -> new Micro(options, report).run();
                    case START -> new ColdStart(lab, options, report).run();
                    case FIRST -> throughput.compare(false);
                    case REPEATS -> throughput.compare(true);
                    case NETWORK -> new Latency(lab, options, report).run();
                    case OTHERS -> throughput.otherGuards();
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

    private static void warmUp(Lab lab, Options options) throws IOException, InterruptedException {
        List<URI> guarded = options.contests().stream()
                .flatMap(contest -> contest.entrants(lab, false, false).stream())
                .map(Contest.Entrant::uri)
                .distinct()
                .collect(Collectors.toCollection(ArrayList::new));
        List<URI> unguarded = new ArrayList<>();
        if (options.parts().contains(Options.Part.OTHERS)) {
            guarded.add(lab.app(Lab.Kind.WITHOUT_IDEM).uri("/redisson"));
        }
        if (options.parts().contains(Options.Part.UNGUARDED)) {
            Stream.of(Lab.Kind.WITHOUT_IDEM, Lab.Kind.BOTH)
                    .map(lab::app)
                    .forEach(app -> unguarded.addAll(List.of(app.uri("/bare"), app.uri("/quote"))));
        }
        new WarmUp(lab, options).run(guarded, unguarded);
    }
}

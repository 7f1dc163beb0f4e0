package io.idem.benchmark;

import io.idem.benchmark.app.GuardedByHand;
import io.idem.benchmark.app.GuardedByIdem;
import io.idem.benchmark.app.OrderService;
import io.idem.benchmark.app.Orders;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;

/** The start of an application on PostgreSQL in a JVM of its own, and its first half minute of load, with idem's jars and without. */
public record ColdStart(Lab lab, Options options, Report report) {

    private static final int FIRST_SECONDS = 30;
    private static final String READY = "READY ";

    /** The application in its own JVM. Each argument is a setting. */
    public static void main(String[] arguments) {
        Map<String, Object> settings = new HashMap<>();
        Stream.of(arguments).map(setting -> setting.split("=", 2)).forEach(pair -> settings.put(pair[0], pair[1]));
        App app = ClassUtils.isPresent("io.idem.Idempotent", null)
                ? App.start(settings, Orders.class, OrderService.class, GuardedByHand.class, GuardedByIdem.class)
                : App.start(settings, Orders.class, OrderService.class, GuardedByHand.class);
        System.out.println(READY + ManagementFactory.getRuntimeMXBean().getUptime() + " " + app.uri(""));
    }

    void run() throws IOException, InterruptedException {
        Map<Boolean, List<Double>> starts = Map.of(false, new ArrayList<>(), true, new ArrayList<>());
        Map<Boolean, Wrk.Result> loads = new HashMap<>();
        for (int round = 1; round <= options.rounds(); round++) {
            for (boolean withIdem : List.of(false, true)) {
                Process process = start(withIdem);
                try {
                    String[] ready = process.inputReader(StandardCharsets.UTF_8)
                            .lines()
                            .filter(line -> line.startsWith(READY))
                            .findFirst()
                            .orElseThrow(() -> new IllegalStateException("The application has not started"))
                            .split(" ", -1);
                    Objects.requireNonNull(starts.get(withIdem)).add(Double.parseDouble(ready[1]) / 1000);
                    if (round == options.rounds()) {
                        loads.put(withIdem, load(URI.create(ready[2] + (withIdem ? "/idem" : "/table"))));
                    }
                } finally {
                    process.destroyForcibly().waitFor();
                }
            }
        }
        report.table(
                "The start, and the first " + FIRST_SECONDS + " seconds",
                "Variant",
                "Start, s",
                "Calls a second",
                "Median, ms",
                "p99, ms");
        loads.forEach((withIdem, load) -> report.row(
                withIdem ? "idem" : "By hand, without idem's jars",
                Variant.median(
                        Objects.requireNonNull(starts.get(withIdem)).stream().mapToDouble(seconds -> seconds)),
                load.perSecond(),
                load.medianMillis(),
                load.p99Millis()));
    }

    private static Wrk.Result load(URI endpoint) throws IOException, InterruptedException {
        Wrk.Result load = Wrk.start(endpoint, Wrk.Keys.fresh(0), Wrk.CONNECTIONS, FIRST_SECONDS)
                .await();
        if (load.refused() + load.broken() > 0) {
            throw new IllegalStateException("Errors from " + endpoint + ": " + load);
        }
        return load;
    }

    private Process start(boolean withIdem) throws IOException {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> withIdem || !entry.contains("idem-starter-"))
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseParallelGC",
                "-cp",
                classPath,
                ColdStart.class.getName()));
        lab.blockingProperties(new Lab.Choice(Lab.Kind.TABLE, false, false))
                .forEach((name, value) -> command.add(name + "=" + value));
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
    }
}

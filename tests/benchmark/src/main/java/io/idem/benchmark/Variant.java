package io.idem.benchmark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One of the things that are compared, and its samples, one for each round. */
final class Variant {

    interface Load {
        Sample run(int seconds) throws IOException, InterruptedException;
    }

    final String name;
    private final Load load;
    private final List<Sample> samples = new ArrayList<>();

    Variant(String name, Load load) {
        this.name = name;
        this.load = load;
    }

    /** Runs each variant once unmeasured, and then measures them in turn. */
    static void measure(String title, Options options, Variant... variants) throws IOException, InterruptedException {
        for (Variant variant : variants) {
            variant.load.run(options.seconds());
        }
        List<Variant> order = new ArrayList<>(List.of(variants));
        for (int round = 1; round <= options.rounds(); round++) {
            for (Variant variant : order) {
                variant.samples.add(variant.load.run(options.seconds()));
            }
            System.err.println(title + ", round " + round + ": "
                    + Stream.of(variants)
                            .map(variant -> Math.round(variant.samples
                                    .get(variant.samples.size() - 1)
                                    .load()
                                    .perSecond()))
                            .toList());
            // Back and forth, so that a machine that drifts favours nobody.
            Collections.reverse(order);
        }
    }

    /** Measures the variants, and prints a table of their rates. The first is the yardstick. */
    static void compare(String title, Options options, Report report, Variant... variants)
            throws IOException, InterruptedException {
        measure(title, options, variants);
        report.table(
                title,
                "Variant",
                "Calls a second",
                "Slowest to fastest round",
                "Share",
                "p99, ms",
                "Application CPU, µs",
                "Stores' CPU, µs");
        for (Variant variant : variants) {
            report.row(
                    variant.name,
                    variant.median(sample -> sample.load().perSecond()),
                    Report.number(variant.rates().min().orElseThrow()) + " to " + Report.number(variant.fastest()),
                    variant.shareOf(variants[0]),
                    variant.median(sample -> sample.load().p99Millis()),
                    variant.median(Sample::applicationCpu),
                    variant.median(Sample::storesCpu));
        }
    }

    double shareOf(Variant other) {
        return ratioTo(other, sample -> sample.load().perSecond());
    }

    /** The median of the rounds' ratios, in which what slowed a whole round cancels out. */
    double ratioTo(Variant other, ToDoubleFunction<Sample> figure) {
        return median(IntStream.range(0, samples.size())
                .mapToDouble(round ->
                        figure.applyAsDouble(samples.get(round)) / figure.applyAsDouble(other.samples.get(round))));
    }

    double fastest() {
        return rates().max().orElseThrow();
    }

    private DoubleStream rates() {
        return samples.stream().mapToDouble(sample -> sample.load().perSecond());
    }

    double median(ToDoubleFunction<Sample> figure) {
        return median(samples.stream().mapToDouble(figure));
    }

    static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}

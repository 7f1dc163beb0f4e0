package io.idem.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints Markdown as results come in, and the targets at the end. */
final class Report {

    private final List<String> targets = new ArrayList<>();

    void text(String paragraph) {
        System.out.printf("%n%s%n", paragraph);
    }

    void table(String title, String... columns) {
        System.out.printf("%n### %s%n%n", title);
        row((Object[]) columns);
        System.out.println("|---".repeat(columns.length) + "|");
    }

    void row(Object... cells) {
        System.out.println(line(cells));
    }

    void atLeast(String measure, double target, double measured) {
        target(measure, "at least " + number(target), measured, measured >= target);
    }

    void atMost(String measure, double target, double measured) {
        target(measure, "at most " + number(target), measured, measured <= target);
    }

    void targets() {
        table("Targets", "Measure", "Target", "Measured", "Verdict");
        targets.forEach(System.out::println);
    }

    /** Three digits, or all before the point. */
    static String number(double value) {
        int decimals = value >= 100 || value == Math.rint(value) ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : 3;
        return String.format(Locale.ROOT, "%,." + decimals + "f", value);
    }

    private void target(String measure, String target, double measured, boolean met) {
        targets.add(line(measure, target, measured, met ? "met" : "**missed**"));
    }

    private static String line(Object... cells) {
        return Stream.of(cells)
                .map(cell -> cell instanceof Number value ? number(value.doubleValue()) : cell.toString())
                .collect(Collectors.joining(" | ", "| ", " |"));
    }
}

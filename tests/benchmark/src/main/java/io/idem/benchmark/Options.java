package io.idem.benchmark;

import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The command line.
 *
 * @param seconds of load on each variant in each round
 * @param warmUp the most passes over all endpoints before the first round, and seconds before a JMH benchmark of a call
 * @param rows in the large table
 * @param fsync whether the databases' commits wait for the disk
 */
record Options(Set<Part> parts, List<Contest> contests, int rounds, int seconds, int warmUp, int rows, boolean fsync) {

    enum Part {
        MICRO,
        START,
        FIRST,
        REPEATS,
        NETWORK,
        OTHERS,
        UNGUARDED,
        FROZEN,
        CROWD,
        LARGE,
        SIZES,
        FINISHER
    }

    static Options parse(String... arguments) {
        Map<String, String> values = new HashMap<>(
                Map.of("--rounds", "7", "--seconds", "2", "--warm-up", "20", "--rows", "5000000", "--fsync", "on"));
        Set<Part> parts = EnumSet.noneOf(Part.class);
        List<String> words = List.of(arguments);
        List<Contest> contests = Contest.ALL.stream()
                .filter(contest -> words.contains(contest.name()))
                .toList();
        for (String argument : arguments) {
            String[] pair = argument.split("=", 2);
            if (pair.length == 2
                    && values.containsKey(pair[0])
                    && pair[1].matches(pair[0].equals("--fsync") ? "on|off" : "[1-9]\\d{0,8}")) {
                values.put(pair[0], pair[1]);
            } else if (!argument.equals("--micrometer")
                    && contests.stream().map(Contest::name).noneMatch(argument::equals)) {
                parts.add(part(argument));
            }
        }
        return new Options(
                parts.isEmpty() ? EnumSet.allOf(Part.class) : parts,
                contests.isEmpty() ? Contest.ALL : contests,
                Integer.parseInt(values.get("--rounds")),
                Integer.parseInt(values.get("--seconds")),
                Integer.parseInt(values.get("--warm-up")),
                Integer.parseInt(values.get("--rows")),
                "on".equals(values.get("--fsync")));
    }

    private static Part part(String argument) {
        return Stream.of(Part.values())
                .filter(part -> part.name().equalsIgnoreCase(argument))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("'" + argument + "' is neither one of the parts "
                        + Arrays.toString(Part.values()).toLowerCase(Locale.ROOT)
                        + ", nor one of the set-ups "
                        + Contest.ALL.stream().map(Contest::name).toList()
                        + ", nor --rounds=N, --seconds=N, --warm-up=N, --rows=N, --fsync=on|off or --micrometer"));
    }
}

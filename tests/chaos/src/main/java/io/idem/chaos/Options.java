package io.idem.chaos;

import java.util.HashMap;
import java.util.Map;

/**
 * The command line.
 *
 * @param reactive how many of the two nodes are on WebFlux and R2DBC
 * @param ordersOnly whether all calls are of the kind that needs no operator
 * @param properties settings for the applications
 */
record Options(
        int keys,
        int faults,
        long seed,
        boolean mariadb,
        boolean redisAlone,
        int reactive,
        boolean ordersOnly,
        Map<String, String> properties) {

    static Options parse(String... arguments) {
        Map<String, String> given = new HashMap<>();
        for (String argument : arguments) {
            if (!argument.matches(
                    "--((keys|faults|seed)=\\d{1,9}|database=(postgresql|mariadb)|store=(both|redis)|reactive=[012]|kinds=(all|orders)|idem\\.[^=]+=.*)")) {
                throw new IllegalArgumentException(
                        "Cannot read " + argument + ". The options are --keys=N, --faults=N,"
                                + " --seed=N, --database=postgresql|mariadb, --store=both|redis, --reactive=0|1|2, --kinds=all|orders and --idem.<property>=<value>.");
            }
            given.put(argument.substring(2, argument.indexOf('=')), argument.substring(argument.indexOf('=') + 1));
        }
        int keys = take(given, "keys", 2000);
        int faults = take(given, "faults", Fault.values().length);
        if ("orders".equals(given.get("kinds")) && "redis".equals(given.get("store"))) {
            throw new IllegalArgumentException("--kinds=orders needs a table.");
        }
        if (keys < Math.max(1, faults)) {
            throw new IllegalArgumentException("--keys must be 1 or more, and no less than --faults.");
        }
        return new Options(
                keys,
                faults,
                take(given, "seed", 1),
                "mariadb".equals(given.remove("database")),
                "redis".equals(given.remove("store")),
                take(given, "reactive", 1),
                "orders".equals(given.remove("kinds")),
                given);
    }

    private static int take(Map<String, String> given, String name, int usual) {
        String value = given.remove(name);
        return value == null ? usual : Integer.parseInt(value);
    }
}

package io.idem.benchmark;

import io.idem.benchmark.Lab.Kind;
import java.net.URI;
import java.util.List;

/**
 * One set-up of idem, and the guard by hand that it is measured against.
 *
 * @param firstTarget the share of that guard's rate which first calls should reach; the same goes for repeats
 */
record Contest(
        String name,
        Kind byHand,
        String byHandPath,
        String repeatsByHandPath,
        Kind idem,
        String path,
        double firstTarget,
        double repeatTarget) {

    static final List<Contest> ALL = List.of(
            new Contest("redis", Kind.WITHOUT_IDEM, "/redis", "/redis", Kind.REDIS, "/idem", 0.85, 0.9),
            new Contest("postgresql", Kind.WITHOUT_IDEM, "/table", "/table", Kind.TABLE, "/idem", 0.85, 0.9),
            new Contest("both", Kind.WITHOUT_IDEM, "/table", "/redis", Kind.BOTH, "/idem", 0.8, 0.9),
            new Contest(
                    "service",
                    Kind.WITHOUT_IDEM,
                    "/table-service",
                    "/table-service",
                    Kind.TABLE,
                    "/idem-service",
                    0.85,
                    0.9),
            new Contest(
                    "mariadb", Kind.MARIADB_WITHOUT_IDEM, "/table", "/table", Kind.MARIADB_TABLE, "/idem", 0.75, 0.9),
            new Contest("mysql", Kind.MYSQL_WITHOUT_IDEM, "/table", "/table", Kind.MYSQL_TABLE, "/idem", 0.75, 0.9),
            new Contest(
                    "webflux-redis",
                    Kind.REACTIVE_WITHOUT_IDEM,
                    "/redis",
                    "/redis",
                    Kind.REACTIVE_REDIS,
                    "/idem",
                    0.75,
                    0.75),
            new Contest(
                    "webflux-postgresql",
                    Kind.REACTIVE_WITHOUT_IDEM,
                    "/table",
                    "/table",
                    Kind.REACTIVE_TABLE,
                    "/idem",
                    0.75,
                    0.75));

    /** An endpoint that takes part. */
    record Entrant(String name, App app, String path) {

        URI uri() {
            return app.uri(path);
        }
    }

    /** The guard by hand, the current code, and the last release, in that order. */
    List<Entrant> entrants(Lab lab, boolean repeats, boolean distant) {
        return List.of(
                new Entrant(
                        "By hand",
                        lab.app(new Lab.Choice(byHand, false, distant)),
                        repeats ? repeatsByHandPath : byHandPath),
                new Entrant("idem", lab.app(new Lab.Choice(idem, false, distant)), path),
                new Entrant("idem's last release", lab.app(new Lab.Choice(idem, true, distant)), path));
    }
}

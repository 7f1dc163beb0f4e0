package io.idem.tests.reactive;

import io.idem.IdempotencyEvent;
import io.idem.tests.reactive.Till.Point;
import io.idem.tests.reactive.Till.Purchase;
import io.idem.testservers.ChildJvm;
import io.idem.testservers.ChildNodes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.springframework.context.event.EventListener;
import reactor.core.publisher.Mono;

/**
 * A JVM that has a node on each of several sites, and parks one call at each point of a sale. Killing it once is then a crash
 * at every point.
 */
final class DoomedNode {

    static final Class<?>[] BEANS = {Till.class, Sales.class, SuspendingSales.class};

    private static final String END_OF_SITE = "--";
    private static final String ALL_PARKED = "All calls are parked";
    private static final Semaphore parked = new Semaphore(0);

    enum Style {
        HANDLER,
        SERVICE,
        SUSPEND
    }

    record Crash(Style style, Point point, boolean soldOut) {

        Purchase purchase() {
            return new Purchase(style + "-" + point + (soldOut ? "-sold-out" : "-in-stock"), soldOut);
        }

        /** A sale in stock has no undo. One that is sold out has no commit, and starts as the other does. */
        static List<Crash> all() {
            return Stream.of(Style.values())
                    .flatMap(style -> Stream.of(Point.values())
                            .flatMap(point -> point == Point.ROW_WRITTEN
                                    ? Stream.of(new Crash(style, point, false), new Crash(style, point, true))
                                    : Stream.of(new Crash(style, point, point.compareTo(Point.ROW_COMMITTED) > 0))))
                    .toList();
        }
    }

    private DoomedNode() {}

    /** Returns when the JVM has parked all its calls, and has been killed. */
    static void crashOn(Stream<Site> sites) {
        List<String> arguments = sites.flatMap(site -> Stream.concat(
                        ChildNodes.argumentsFor(site.settingsOf(Driver.WEBFLUX)).stream(), Stream.of(END_OF_SITE)))
                .toList();
        try (ChildJvm child = ChildJvm.start(DoomedNode.class, List.of("-XX:+UseSerialGC"), arguments)) {
            child.awaitLine(ALL_PARKED);
            child.kill();
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        List<String> site = new ArrayList<>();
        for (String argument : arguments) {
            if (argument.equals(END_OF_SITE)) {
                parkCallsOn(ChildNodes.settingsIn(site.toArray(String[]::new)));
                site.clear();
            } else {
                site.add(argument);
            }
        }
        System.out.println(ALL_PARKED);
    }

    private static void parkCallsOn(Map<String, String> settings) throws InterruptedException {
        settings.put("idem.finish.enabled", "false");
        // Each parked call keeps its transaction's connection.
        settings.put("spring.r2dbc.pool.max-size", "60");
        App app = App.start(
                Driver.WEBFLUX,
                settings,
                Stream.concat(Stream.of(BEANS), Stream.of(ParkWhenUndone.class)).toArray(Class<?>[]::new));
        boolean withRerun = settings.get("idem.r2dbc.enabled").equals("false");
        for (Crash crash : Crash.all()) {
            Mono<?> park = Mono.fromRunnable(parked::release).then(Mono.never());
            app.bean(Till.class).plan(crash.purchase().id(), crash.point(), park);
            start(app, crash.style(), crash.purchase(), withRerun);
            parked.acquire();
        }
    }

    private static void start(App app, Style style, Purchase purchase, boolean withRerun) {
        Sales sales = app.bean(Sales.class);
        var unused =
                switch (style) {
                    case HANDLER ->
                        Sales.request(app, withRerun ? "/rerun/sales" : "/sales", purchase)
                                .sendAsync();
                    case SERVICE -> (withRerun ? sales.sellWithRerun(purchase) : sales.sell(purchase)).subscribe();
                    case SUSPEND ->
                        SuspendingSales.call(app.bean(SuspendingSales.class), purchase, withRerun)
                                .subscribe();
                };
    }

    /** Every other call is parked before it comes this far. */
    static class ParkWhenUndone {

        @EventListener(IdempotencyEvent.Undone.class)
        void park() {
            parked.release();
            new Semaphore(0).acquireUninterruptibly();
        }
    }
}

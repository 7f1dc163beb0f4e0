package io.idem.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** See the README beside this module's {@code pom.xml}. */
class SimulationTest {

    private static final long FIRST_SEED = Long.getLong("simulation.seed", 1);
    private static final long HISTORIES = Long.getLong("simulation.histories", 20_000);

    private static final int POINTS_UNTIL_TAKE_OVER = 10;

    /** Each scenario with the item in stock, and again with it sold out where that leads to an undo or stops the finisher. */
    private static final List<Start> STARTS = Scenario.ALL.stream()
            .flatMap(scenario -> scenario.program().undoes()
                            || (scenario.hasFinishAfter() && scenario.program() == Program.RERUN_STEP)
                    ? Stream.of(new Start(scenario, false), new Start(scenario, true))
                    : Stream.of(new Start(scenario, false)))
            .toList();

    private final LongAdder played = new LongAdder();

    @Test
    void seededHistoriesKeepEveryPromise() {
        LongStream.range(FIRST_SEED, FIRST_SEED + HISTORIES)
                .parallel()
                .forEach(seed -> Simulation.check(History.ofSeed(seed)));
        System.out.println(HISTORIES + " seeded histories");
    }

    @Test
    void everySingleFaultAtEveryPoint() {
        STARTS.parallelStream().forEach(start -> {
            for (int point = start.pointsOfRunAfter(List.of()); point > 0; point--) {
                for (Fault fault : Fault.values()) {
                    check(start, send(point, fault), Move.Plain.WAIT_FOR_LEASES, start.retry(Map.of()));
                }
            }
        });
        System.out.println(played + " histories with one fault");
    }

    /** Nothing outside a node can tell a crash after one point from a crash before the next. */
    @Test
    void everyPairOfCrashesInARunAndItsRetry() {
        STARTS.parallelStream().filter(Start::isTriedInPairs).forEach(start -> {
            for (int first = start.pointsOfRunAfter(List.of()); first > 0; first--) {
                Move crash = send(first, Fault.CRASH_AFTER);
                for (int second = start.pointsOfRunAfter(List.of(Map.of(first, Fault.CRASH_AFTER)));
                        second > 0;
                        second--) {
                    check(start, crash, Move.Plain.WAIT_FOR_LEASES, start.retry(Map.of(second, Fault.CRASH_AFTER)));
                }
            }
        });
        System.out.println(played + " histories with two crashes");
    }

    /**
     * A run pauses until its lease has lapsed, and the finisher or a retry pauses after it has read the call. The first wakes
     * and ends with "sold out". The item is then restocked, and the second wakes with what it has read before.
     */
    @Test
    void everyPairOfPausesAroundANo() {
        STARTS.parallelStream()
                .filter(start -> start.soldOut() && start.isTriedInPairs())
                .forEach(start -> {
                    for (int first = start.pointsOfRunAfter(List.of()); first > 0; first--) {
                        for (int second = 1; second <= POINTS_UNTIL_TAKE_OVER; second++) {
                            check(
                                    start,
                                    send(first, Fault.FREEZE_BEFORE),
                                    Move.Plain.WAIT_FOR_LEASES,
                                    start.retry(Map.of(second, Fault.STALL_BEFORE)),
                                    new Move.Wake(0),
                                    Move.Plain.RESTOCK,
                                    new Move.Wake(0));
                        }
                    }
                });
        System.out.println(played + " histories with two pauses");
    }

    /** The same, but the first run dies at some point after it has woken, which may be halfway through its undo. */
    @Test
    void aRunThatHasReadTheCallBeforeAnUndoDoesNotBook() {
        Start start =
                new Start(new Scenario(Stores.TABLE, Guarding.OWN_TRANSACTION, Program.UNDOES_A_STEP, false), true);
        int points = start.pointsOfRunAfter(List.of());
        for (int pause = 1; pause < points; pause++) {
            for (int crash = pause + 1; crash <= points; crash++) {
                for (int second = 1; second <= POINTS_UNTIL_TAKE_OVER; second++) {
                    check(
                            start,
                            send(Map.of(pause, Fault.FREEZE_BEFORE, crash, Fault.CRASH_AFTER)),
                            Move.Plain.WAIT_FOR_LEASES,
                            send(second, Fault.STALL_BEFORE),
                            new Move.Wake(0),
                            Move.Plain.WAIT_FOR_LEASES,
                            Move.Plain.RESTOCK,
                            new Move.Wake(0));
                }
            }
        }
    }

    /**
     * A leased try pauses at each of its points, and a transactional try of the same key dies at each of its own. The
     * second history begins with a call that an operator has resumed, so that both tries take a record over.
     */
    @ParameterizedTest
    @EnumSource(names = {"CHARGES", "PLAIN_STEP"})
    void aLeasedTryDoesNotMissWhatATransactionalTryDoesMeanwhile(Program program) {
        Start start = new Start(new Scenario(Stores.TABLE, Guarding.LEASED, program, false), false);
        int points = start.pointsOfRunAfter(List.of()) + POINTS_UNTIL_TAKE_OVER;
        for (int pause = 1; pause <= POINTS_UNTIL_TAKE_OVER; pause++) {
            for (int crash = 1; crash <= points; crash++) {
                List<Move> overlap = List.of(
                        send(pause, Fault.STALL_BEFORE),
                        new Move.SwitchTo(Guarding.OWN_TRANSACTION),
                        send(crash, Fault.CRASH_AFTER),
                        new Move.Wake(0));
                check(start, overlap.toArray(Move[]::new));
                Stream<Move> resumed =
                        Stream.of(send(1, Fault.CRASH_AFTER), Move.Plain.WAIT_FOR_LEASES, new Move.Resume());
                check(start, Stream.concat(resumed, overlap.stream()).toArray(Move[]::new));
            }
        }
    }

    /** A transactional try pauses and loses its connection, and so its claim. It wakes while a leased try is paused. */
    @ParameterizedTest
    @EnumSource(names = {"CHARGES", "PLAIN_STEP"})
    void aTryThatHasLostItsTransactionAndALeasedTrySeeEachOther(Program program) {
        Start start = new Start(new Scenario(Stores.TABLE, Guarding.LEASED, program, false), false);
        for (int first = 1; first <= POINTS_UNTIL_TAKE_OVER; first++) {
            for (int second = 1; second <= POINTS_UNTIL_TAKE_OVER; second++) {
                check(
                        start,
                        new Move.SwitchTo(Guarding.OWN_TRANSACTION),
                        send(first, Fault.STALL_BEFORE),
                        Move.Plain.DROP_CONNECTIONS,
                        new Move.SwitchTo(Guarding.LEASED),
                        send(second, Fault.STALL_BEFORE),
                        new Move.Wake(0),
                        new Move.Wake(0));
            }
        }
    }

    /** The paused run may be just before its commit, and then books whatever the next run has done. */
    @Test
    void theItemSellsOutWhileARunIsPaused() {
        STARTS.parallelStream()
                .filter(start -> start.scenario().program().undoes() && !start.soldOut())
                .forEach(start -> {
                    for (int point = start.pointsOfRunAfter(List.of()); point > 0; point--) {
                        check(
                                start,
                                send(point, Fault.FREEZE_BEFORE),
                                Move.Plain.WAIT_FOR_LEASES,
                                Move.Plain.SELL_OUT,
                                start.retry(Map.of()));
                    }
                });
    }

    @Test
    void aSeedGivesTheSameEventsEachTime() {
        for (long seed = 1; seed <= 200; seed++) {
            assertThat(eventsOf(seed)).isNotEmpty().isEqualTo(eventsOf(seed));
        }
    }

    /** Without keys and record ids, since a step with {@code undoFor} has a random key. */
    private static List<String> eventsOf(long seed) {
        return Simulation.eventsOf(History.ofSeed(seed)).stream()
                .map(event -> event.replaceAll("\\b(\\p{XDigit}{8}-[-\\p{XDigit}]{27}|\\p{XDigit}{4})\\b", "*"))
                .toList();
    }

    /** The figures in docs/performance.md. */
    @ParameterizedTest
    @CsvSource({
        "BOOKS, 0, 0",
        "UNDOES_A_STEP, 1, 10",
        "CHARGES, 1, 3",
        "CHARGES_WITH_STEP_KEY, 1, 7",
        "RERUN_STEP, 1, 12",
        "TWO_STEPS, 2, 19"
    })
    void effectsAndStepsAddSoManyRoundTrips(Program program, int requests, int added) {
        int plain = pointsOf(Program.BOOKS, false);

        assertThat(pointsOf(program, false)).isEqualTo(plain + requests + added);
        assertThat(pointsOf(program, true)).as("with finishAfter").isEqualTo(plain + requests + added);
    }

    private static int pointsOf(Program program, boolean hasFinishAfter) {
        return new Start(new Scenario(Stores.TABLE, Guarding.OWN_TRANSACTION, program, hasFinishAfter), false)
                .pointsOfRunAfter(List.of());
    }

    /** How a history begins. */
    private record Start(Scenario scenario, boolean soldOut) {

        /** Pairs grow with the square of a run's length, so the long runs have one table and Redis. The seeds cover the rest. */
        boolean isTriedInPairs() {
            boolean isLong = scenario.hasFinishAfter() || scenario.program().undoes();
            return !isLong
                    || scenario.stores() == Stores.TABLE_WITH_RESERVATIONS
                    || scenario.stores() == Stores.REDIS_ALONE;
        }

        /** Where there is a finisher, no client retries. */
        Move retry(Map<Integer, Fault> faults) {
            return scenario.hasFinishAfter() ? new Move.Finish(faults) : send(faults);
        }

        /** How many points a run without faults has, after runs with these faults. */
        int pointsOfRunAfter(List<Map<Integer, Fault>> earlierRuns) {
            World world = new World(scenario, null);
            world.soldOut = soldOut;
            for (Map<Integer, Fault> faults : earlierRuns) {
                world.send(History.CARD, faults);
                world.waitForLeases();
            }
            Node node = scenario.hasFinishAfter() && !earlierRuns.isEmpty()
                    ? world.finish(Map.of())
                    : world.send(History.CARD, Map.of());
            world.waitAMoment();
            return node.points();
        }
    }

    private void check(Start start, Move... moves) {
        played.increment();
        Stream<Move> first = start.soldOut() ? Stream.of(Move.Plain.SELL_OUT) : Stream.empty();
        Simulation.check(new History(
                "a history",
                start.scenario(),
                Stream.concat(first, Stream.of(moves)).toList()));
    }

    private static Move send(int point, Fault fault) {
        return send(Map.of(point, fault));
    }

    private static Move send(Map<Integer, Fault> faults) {
        return new Move.Send(History.CARD, faults);
    }
}

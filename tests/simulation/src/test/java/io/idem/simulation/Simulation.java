package io.idem.simulation;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Plays one history, lets the faults stop, and checks the ledger on the way. */
final class Simulation {

    /** The finisher's pauses do not grow past this in one history. */
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

    private final History history;
    private final World world;
    private final Ledger ledger;
    private boolean keysAreForgotten;

    private Simulation(History history, List<String> events) {
        this.history = history;
        this.world = new World(history.scenario(), events);
        this.ledger = new Ledger(world);
    }

    /** Throws an error that shows the history and its events, if it breaks a promise. */
    static void check(History history) {
        try {
            new Simulation(history, null).play();
        } catch (AssertionError | RuntimeException violation) {
            throw new AssertionError(
                    "%s: %s%n%s%n%s%n%s"
                            .formatted(
                                    history.name(),
                                    violation.getMessage(),
                                    history.scenario(),
                                    history.moves(),
                                    String.join("\n", eventsOf(history))),
                    violation);
        }
    }

    /** Keeping the events of every history would take longer than playing it. */
    static List<String> eventsOf(History history) {
        List<String> events = new ArrayList<>();
        try {
            new Simulation(history, events).play();
        } catch (AssertionError | RuntimeException violation) {
            events.add("VIOLATION: " + violation.getMessage());
        }
        return events;
    }

    private void play() {
        for (Move move : history.moves()) {
            world.log(() -> "-- " + move);
            make(move);
            ledger.checkViewOfRelease020();
            ledger.checkNothingHappenedTwice();
        }
        world.log(() -> "-- the faults stop");
        world.calmDown();
        ledger.checkNothingHappenedTwice();
        ledger.checkNothingIsForgotten();

        if (world.scenario.hasFinishAfter()) {
            letFinisherWork();
        }
        world.log(() -> "-- the client retries");
        world.soldOut = false;
        if (history.hasOperator()) {
            world.whenNoNodeIsPaused(Operator::freeIfHeld);
        }
        retry();
        ledger.checkNothingHappenedTwice();
        ledger.checkNothingIsForgotten();
        if (history.faultCount() <= 1) {
            ledger.checkNoFalseAlarm();
        }
    }

    private void letFinisherWork() {
        world.log(() -> "-- the finisher works");
        for (int round = 0; round < 2; round++) {
            world.waitFor(LONGEST_PAUSE);
            world.finish(Map.of());
            ledger.checkNothingHappenedTwice();
        }
        ledger.checkNothingIsForgotten();
        Scenario scenario = world.scenario;
        // A leased run that has taken over a call in doubt undoes nothing.
        boolean undoesEveryNo = scenario.program().undoes() && scenario.isTransactional();
        if (scenario.finishesByItself()
                && scenario.program() != Program.CHARGES_WITH_STEP_KEY
                && (undoesEveryNo || !world.someRunSaidNo)
                && !history.hasOperator()
                && !keysAreForgotten) {
            ledger.checkFinisherHasLeftNothing(history.mayLoseAWrite());
        }
    }

    private void make(Move move) {
        if (move instanceof Move.Send send) {
            send(send.card(), send.faults());
        } else if (move instanceof Move.Operate operate) {
            world.operate(Operator::settleOne, operate.faults());
        } else if (move instanceof Move.Hurry hurry) {
            world.operate(Operator::finishNow, hurry.faults());
        } else if (move instanceof Move.RefundAndFree) {
            world.whenNoNodeIsPaused(Operator::refundAndFree);
        } else if (move instanceof Move.Resume) {
            world.whenNoNodeIsPaused(Operator::resumeIfUntouched);
        } else if (move instanceof Move.HoldAndRefund) {
            world.whenNoNodeIsPaused(Operator::holdAndRefund);
        } else if (move instanceof Move.Finish finish) {
            world.finish(finish.faults());
        } else if (move instanceof Move.SwitchTo other) {
            world.guarding = other.guarding();
        } else if (move instanceof Move.Wake wake) {
            List<Node> paused = world.paused();
            if (!paused.isEmpty()) {
                paused.get(wake.which() % paused.size()).wake();
            }
        } else {
            makePlain((Move.Plain) move);
        }
    }

    private void makePlain(Move.Plain move) {
        switch (move) {
            case WAIT_A_MOMENT -> world.waitAMoment();
            case SELL_OUT -> world.soldOut = true;
            case RESTOCK -> world.soldOut = false;
            case WAIT_FOR_LEASES -> world.waitForLeases();
            case WAIT_UNTIL_KEYS_ARE_FORGOTTEN -> waitFor(Provider.MEMORY);
            case WAIT_PAST_RETENTION -> {
                // After the retention, a key whose call is done or has no steps is a new action, and may run again.
                if (world.scenario.program().hasSteps() && world.database.bookings.isEmpty()) {
                    waitFor(Application.RETENTION.plusDays(1));
                }
            }
            case DROP_CONNECTIONS -> world.database.dropConnections();
            case EMPTY_REDIS -> {
                if (world.scenario.stores() != Stores.REDIS_ALONE) {
                    world.redis.empty();
                }
            }
        }
    }

    private void waitFor(Duration time) {
        world.waitFor(time);
        keysAreForgotten = true;
    }

    private void send(String card, Map<Integer, Fault> faults) {
        boolean mustNotBook = world.scenario.booksInMethodsTransaction()
                && world.database.bookings.isEmpty()
                && ledger.refundHasFinished();
        world.send(card, faults);
        Ledger.require(
                !mustNotBook || world.database.bookings.isEmpty(), "an order is booked after its refund has finished");
    }

    /** The key may be bound to either card, so one of the two is refused. */
    private void retry() {
        int before = world.answers.size();
        // In a caller's transaction, the first retry may only complete an undo.
        for (int round = world.scenario.program().undoes() ? 2 : 1; round > 0; round--) {
            send(History.CARD, Map.of());
            send(History.OTHER_CARD, Map.of());
        }
        Scenario scenario = world.scenario;
        boolean mayStayOpen = !scenario.finishesByItself()
                || history.interruptsAnOperator()
                || (keysAreForgotten && scenario.program().trustsKeys());
        Ledger.require(
                mayStayOpen || world.answers.size() > before, "the faults have stopped, and a retry does not finish");
    }
}

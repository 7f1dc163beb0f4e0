package io.idem.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;

/** All that happens to one key. Playing it again gives the same events. */
record History(String name, Scenario scenario, List<Move> moves) {

    static final String CARD = "card";
    static final String OTHER_CARD = "other card";

    private static final List<Fault> FAULTS = List.of(Fault.values());

    static History ofSeed(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Scenario scenario = Scenario.ALL.get(random.nextInt(Scenario.ALL.size()));
        // About as many as a run has, so that most faults are met.
        int points = scenario.program().undoes() ? 36 : scenario.program().hasSteps() ? 20 : 8;
        List<Move> moves = new ArrayList<>();
        if (random.nextInt(scenario.program().undoes() ? 2 : 8) == 0) {
            moves.add(Move.Plain.SELL_OUT);
        }
        moves.add(new Move.Send(CARD, faults(random, points, 1)));
        for (int left = 1 + random.nextInt(8); left > 0; left--) {
            if (scenario.hasFinishAfter() && random.nextInt(3) == 0) {
                moves.add(Move.Plain.WAIT_FOR_LEASES);
                if (random.nextInt(3) == 0) {
                    moves.add(new Move.Hurry(faults(random, 12, 0)));
                }
                moves.add(new Move.Finish(faults(random, points, 0)));
            } else {
                moves.add(move(random, points));
            }
        }
        return new History("seed " + seed, scenario, moves);
    }

    /** A change that has stopped halfway may need the operator again. */
    boolean interruptsAnOperator() {
        return moves.stream()
                .anyMatch(move -> move instanceof Move.Operate operate
                        && !operate.faults().isEmpty());
    }

    /** Whether one node meets both a store that fails and its death, or a pause. */
    boolean mayLoseAWrite() {
        return moves.stream()
                .map(move -> faultsOf(move).values())
                .anyMatch(faults -> faults.stream().anyMatch(Fault::stopsNode)
                        && faults.stream().anyMatch(fault -> !fault.stopsNode()));
    }

    boolean hasOperator() {
        return moves.stream()
                .anyMatch(move -> move instanceof Move.Operate
                        || move instanceof Move.RefundAndFree
                        || move instanceof Move.HoldAndRefund);
    }

    /** How many things go wrong, counting each of an operator's moves as one. */
    int faultCount() {
        return moves.stream().mapToInt(History::faultsIn).sum();
    }

    private static int faultsIn(Move move) {
        if (move instanceof Move.Send || move instanceof Move.Finish) {
            return faultsOf(move).size();
        }
        return move instanceof Move.Wake || move == Move.Plain.WAIT_FOR_LEASES ? 0 : 1;
    }

    private static Map<Integer, Fault> faultsOf(Move move) {
        if (move instanceof Move.Send send) {
            return send.faults();
        }
        if (move instanceof Move.Hurry hurry) {
            return hurry.faults();
        }
        return move instanceof Move.Finish finish ? finish.faults() : Map.of();
    }

    private static Move move(SplittableRandom random, int points) {
        return switch (random.nextInt(21)) {
            case 0, 1, 2, 3, 4, 5 -> new Move.Send(CARD, faults(random, points, 0));
            case 6 -> new Move.Send(OTHER_CARD, faults(random, points, 0));
            case 7, 8 -> new Move.Operate(random.nextBoolean() ? Map.of() : faults(random, 25, 1));
            case 9 -> random.nextBoolean() ? new Move.RefundAndFree() : new Move.HoldAndRefund();
            case 10, 11 -> new Move.Wake(random.nextInt(3));
            case 12 -> Move.Plain.WAIT_A_MOMENT;
            case 13, 14, 15, 16 -> Move.Plain.WAIT_FOR_LEASES;
            case 17 -> Move.Plain.WAIT_UNTIL_KEYS_ARE_FORGOTTEN;
            case 18 -> Move.Plain.WAIT_PAST_RETENTION;
            case 19 -> random.nextBoolean() ? Move.Plain.SELL_OUT : Move.Plain.RESTOCK;
            default -> random.nextBoolean() ? Move.Plain.DROP_CONNECTIONS : Move.Plain.EMPTY_REDIS;
        };
    }

    private static Map<Integer, Fault> faults(SplittableRandom random, int points, int atLeast) {
        Map<Integer, Fault> faults = new TreeMap<>();
        for (int left = atLeast + random.nextInt(4); left > 0; left--) {
            faults.put(1 + random.nextInt(points), FAULTS.get(random.nextInt(FAULTS.size())));
        }
        return faults;
    }
}

package io.idem.simulation;

import java.util.ArrayList;
import java.util.List;

/** One application: its stores, and its one guarded method. */
record Scenario(Stores stores, Guarding guarding, Program program, boolean hasFinishAfter) {

    static final List<Scenario> ALL = all();

    private static List<Scenario> all() {
        List<Scenario> all = new ArrayList<>();
        for (Stores stores : Stores.values()) {
            for (Guarding guarding : Guarding.values()) {
                for (Program program : Program.values()) {
                    // That recover looks only at bookings, so it would be wrong about a charge outside a step.
                    if (guarding != Guarding.LEASED_WITH_RECOVER || !program.chargesOutsideSteps()) {
                        all.add(new Scenario(stores, guarding, program, false));
                        // The finisher leaves a call in a caller's transaction alone.
                        if (guarding != Guarding.CALLERS_TRANSACTION && program.settlesItsOwnDoubts()) {
                            all.add(new Scenario(stores, guarding, program, true));
                        }
                    }
                }
            }
        }
        return List.copyOf(all);
    }

    /** Whether the record commits with the booking. */
    boolean isTransactional() {
        return stores != Stores.REDIS_ALONE && booksInMethodsTransaction();
    }

    boolean booksInMethodsTransaction() {
        return guarding == Guarding.OWN_TRANSACTION || guarding == Guarding.CALLERS_TRANSACTION;
    }

    /**
     * Redis can fence a commit only just before it, so there the manual asks for a unique index beside {@code recover}. A
     * node that pauses in between may book without a record, and the next retry then finds that booking.
     */
    boolean needsUniqueIndex() {
        return stores == Stores.REDIS_ALONE && guarding == Guarding.LEASED_WITH_RECOVER;
    }

    /** Whether idem promises that a retry finishes the call without an operator, once the faults have stopped. */
    boolean finishesByItself() {
        return program.settlesItsOwnDoubts() && (isTransactional() || guarding == Guarding.LEASED_WITH_RECOVER);
    }
}

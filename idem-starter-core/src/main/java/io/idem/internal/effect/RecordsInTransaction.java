package io.idem.internal.effect;

import java.util.List;

/**
 * The running calls whose records are in one JDBC connection's transaction. Whoever commits that transaction commits those
 * records too, so the calls' repeats are refused even if idem has not seen the commit.
 */
public final class RecordsInTransaction {

    private volatile List<Run> claimedHere = List.of();

    /** A statement that runs in the transaction before the call's method is the claim of the call's record. */
    public void noteStatementIn(EffectFrame view) {
        Frame frame = Frame.behind(view);
        if (!claimedHere.contains(frame.run()) && !frame.run().hasBegunWork()) {
            claimedHere = frame.runs().stream()
                    .filter(call -> call == frame.run() || claimedHere.contains(call))
                    .toList();
        }
    }

    /** Whether the frame's call has its record here, and so has every call around it. */
    public boolean holdAllOf(EffectFrame frame) {
        return Frame.behind(frame).runs().stream()
                .allMatch(call -> claimedHere.contains(call) && call.hasRecordInTransaction());
    }

    public void clear() {
        claimedHere = List.of();
    }

    /** Whether Spring is ending the write's transaction, after which the connection goes back to its pool. */
    public static boolean isEndedBySpring(Effect write) {
        return write.transaction != null && !write.transaction.root().isOpen();
    }
}

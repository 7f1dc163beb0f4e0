package io.idem.simulation;

import java.util.Map;

/** One thing that happens in a history. A map of faults says what befalls the node at its first, second, … point. */
sealed interface Move {

    /** A client sends the key, with one of two cards, to a node that has not seen it yet. */
    record Send(String card, Map<Integer, Fault> faults) implements Move {}

    /** An operator looks at the list, and settles one entry according to what has really happened. */
    record Operate(Map<Integer, Fault> faults) implements Move {}

    /** An operator refunds all that the call has charged, and frees it. */
    record RefundAndFree() implements Move {}

    /** An operator lets a retry go on, if the call has charged and booked nothing. */
    record Resume() implements Move {}

    /** An operator holds the call and refunds all that it has charged. Freeing it is left to a later move. */
    record HoldAndRefund() implements Move {}

    /** An operator presses "finish now" without looking at the ledger, which must be safe whatever has happened. */
    record Hurry(Map<Integer, Fault> faults) implements Move {}

    /** A node's finisher looks for due calls, and retries one. */
    record Finish(Map<Integer, Fault> faults) implements Move {}

    /** Later requests reach the guarded method in this way, as when a service has several callers. */
    record SwitchTo(Guarding guarding) implements Move {}

    /** One of the paused nodes goes on. */
    record Wake(int which) implements Move {}

    enum Plain implements Move {
        /** Background work runs, and no lease lapses. */
        WAIT_A_MOMENT,
        WAIT_FOR_LEASES,

        /** Every booking fails from now on, until the item is restocked. */
        SELL_OUT,

        RESTOCK,
        WAIT_UNTIL_KEYS_ARE_FORGOTTEN,
        WAIT_PAST_RETENTION,
        /** The database rolls back all open transactions. Their nodes notice only at their next statement. */
        DROP_CONNECTIONS,
        /** Only where Redis is a cache. */
        EMPTY_REDIS
    }
}

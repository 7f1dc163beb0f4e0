package io.idem.simulation;

/** What can befall a node at one of its points: a call to a store, a commit, a write, or a request to the provider. */
enum Fault {
    CRASH_BEFORE,
    CRASH_AFTER,
    /** The whole node stops until it is woken, so its leases lapse. */
    FREEZE_BEFORE,
    FREEZE_AFTER,
    /** Only the request's thread stops. The node goes on renewing its leases. */
    STALL_BEFORE,
    /** The other side refuses, and does nothing. */
    REFUSE,
    /** The other side acts, and its reply is lost. */
    LOSE_REPLY,
    /** From here on the node reaches nothing, until time passes. */
    CUT_OFF;

    boolean stopsNode() {
        return this == CRASH_BEFORE || this == CRASH_AFTER || pauses();
    }

    boolean pauses() {
        return this == FREEZE_BEFORE || this == FREEZE_AFTER || this == STALL_BEFORE;
    }
}

package io.idem.internal.rules;

/** What a record that is neither running nor done means for the next repeat. */
public enum Standing {
    /** The call may have taken effect. Only {@code recover} or {@code RERUN} lets a repeat in. */
    IN_DOUBT,

    /** Nothing but steps and step keys stands, so the same request may go on. */
    UNFINISHED,

    /**
     * No repeat gets in. A run has succeeded without a step that an earlier run had finished, or an operator's
     * {@code free} has stopped halfway. Only an operator can say what that means.
     */
    NEEDS_OPERATOR,

    /** No repeat gets in, because an operator has put the call on hold. */
    HELD,

    /**
     * An operator has freed the key, and its steps have new keys. Any request may run. The record is there only to stop
     * nodes of release 0.2.0, which would send the old keys.
     */
    FREED;

    boolean keepsRetriesOut() {
        return this == NEEDS_OPERATOR || this == HELD;
    }
}

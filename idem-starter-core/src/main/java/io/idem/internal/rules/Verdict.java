package io.idem.internal.rules;

/** What a call does after its claim. */
public enum Verdict {
    RUN,
    /** It replaces the record, and then asks {@code recover}, runs again, or goes on after its steps. */
    TAKE_OVER,
    /** Asking again soon may bring the answer. A call that cannot wait is refused with {@code in-flight}. */
    WAIT,
    REPLAY,
    KEY_REUSED,
    OUTCOME_UNKNOWN,
    CALLER_CHANGED,
    TOKEN_INVALID
}

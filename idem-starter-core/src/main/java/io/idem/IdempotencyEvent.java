package io.idem;

/**
 * What idem publishes to the application's {@code @EventListener}s, on the thread where it happened. A listener that
 * throws is logged, and changes nothing about the call. No event holds a key, a token or a body.
 */
public sealed interface IdempotencyEvent {

    String operation();

    /** For {@link IdempotencyRecords#findById}. Empty if the call was refused before it had a key. */
    String recordId();

    /** A repeat got the first answer. */
    record Replayed(String operation, String recordId) implements IdempotencyEvent {}

    /** A call was refused, with this {@link IdempotencyException#code}. */
    record Refused(String operation, String recordId, String code) implements IdempotencyEvent {}

    /** A call has ended in doubt. After a crash nobody can publish this; its repeats are then {@link Refused}. */
    record InDoubt(String operation, String recordId) implements IdempotencyEvent {}

    /** The finisher has completed a call that no client had retried. See {@link Idempotent#finishAfter}. */
    record Finished(String operation, String recordId) implements IdempotencyEvent {}

    /** A call has failed, and its steps have been taken back. See {@link Idempotency.Step#undoFor}. */
    record Undone(String operation, String recordId) implements IdempotencyEvent {}

    /** The finisher will not retry this call again. The call stays open, so an operator should look at it. */
    record GaveUp(String operation, String recordId) implements IdempotencyEvent {}

    /**
     * An operator has changed a call or a step.
     *
     * @param action {@code settle}, {@code free}, {@code hold}, {@code resume} or {@code finish}
     * @param operator the name under which the operator has signed in; empty if nobody was signed in
     * @param reason the operator's own words; empty if none were given
     */
    record Changed(String operation, String recordId, String action, String operator, String reason)
            implements IdempotencyEvent {}
}

package io.idem;

import java.time.Instant;
import java.util.List;

/**
 * What is known about one key, as of the moment it was read. It never holds the request or the result.
 *
 * @param id the record id, in hexadecimal
 * @param key the key, cut to 255 characters
 * @param caller who made the first call; empty if unidentified
 * @param traceId the trace of the first run; empty without tracing
 * @param endedAt when the last run was completed or fell in doubt; while it runs, when its lease ends
 * @param effects what a call in doubt has left behind, such as {@code POST gateway.example/charges}, as far as is known
 * @param steps the steps that the call has begun, in their order
 */
public record IdempotencyRecord(
        String id,
        String operation,
        String key,
        String caller,
        State state,
        String traceId,
        Instant createdAt,
        Instant endedAt,
        Instant expiresAt,
        List<String> effects,
        List<Step> steps) {

    /**
     * A step, which has a record of its own.
     *
     * @param id for {@link IdempotencyRecords#findById}
     */
    public record Step(String name, State state, String id) {}

    public enum State {
        RUNNING,
        DONE,
        /** The call ended, or went silent, without saying whether it took effect. */
        IN_DOUBT,
        /** The call has failed after a step or a step key. A retry goes on from there; until one comes, the step stands alone. */
        UNFINISHED,

        /** An operator has stopped all retries with {@link IdempotencyRecords#hold}. */
        HELD
    }
}

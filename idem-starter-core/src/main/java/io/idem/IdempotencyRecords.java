package io.idem;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Records, for whoever investigates and repairs. A change takes the record as it was read, and returns false without
 * doing anything if its state has moved on since, or if its call is still running. Each change is logged, and published as
 * an {@link IdempotencyEvent.Changed}, under the name of whoever is signed in on the thread.
 */
public interface IdempotencyRecords {

    /** The same records, whose changes are logged and published under this name and with this reason, which may be empty. */
    IdempotencyRecords by(String operator, String reason);

    /**
     * Finds the record of a key.
     *
     * @param caller the caller, where each has keys of its own; null for a business key or an unidentified caller
     */
    Optional<IdempotencyRecord> find(String operation, String key, @Nullable String caller);

    /** Finds every caller's record of a key, up to 100. This reads the whole store, so it is for people, not for code. */
    List<IdempotencyRecord> findAll(String operation, String key);

    /** Finds a record by the id that logs and listings show. */
    Optional<IdempotencyRecord> findById(String id);

    /** Lists up to {@code limit} of this namespace's records that are open: in doubt, unfinished or held. */
    List<IdempotencyRecord> listInDoubt(int limit);

    /**
     * Stops the finisher and all retries of an open call, so that none books while you refund by hand. Retries get
     * {@code outcome-unknown} until you {@link #free}, {@link #resume} or {@link #settle} the call. A step cannot be held.
     */
    boolean hold(IdempotencyRecord record);

    /**
     * Says that the call took no effect, or that you have undone it: the next repeat runs, and so do all its steps. The
     * steps get new keys, because a provider would answer an old key with the charge that you have refunded.
     */
    boolean free(IdempotencyRecord record);

    /**
     * Says that only the steps of a call in doubt took effect: the next repeat runs, and goes on after them. That run may
     * leave out the steps that the call has now, and keys from {@code stepKey} are trusted for another
     * {@code idem.steps.rerun-window}. A step in doubt stays in doubt. Resuming that step itself lets the next repeat send
     * it again with its old key, which is safe only while the provider still knows the key.
     *
     * <p>The finisher takes a resumed call up again, unless its client has been told no. A call whose steps are being undone
     * cannot be resumed, because no run may book with them. If such a call is held, this lets its undo go on.
     */
    boolean resume(IdempotencyRecord record);

    /**
     * Lets the finisher retry an open call within a few seconds, also a call that it has given up. Returns false for a call
     * without {@link Idempotent#finishAfter}, a held call, and a call whose client has been told no.
     */
    boolean finish(IdempotencyRecord record);

    /** Says that a call in doubt, or an unfinished one, took effect. Repeats never run, and get {@code result-not-kept}. */
    boolean settle(IdempotencyRecord record);

    /**
     * Says that a call in doubt took effect, with this result: a value of the method's return type, or the body of a
     * handler's {@code ResponseEntity}. For a {@code void} method it is null. A step's result can be replaced too.
     *
     * @throws IllegalArgumentException if the result is of another type, and lacks a field of the type that is wanted
     */
    boolean settle(IdempotencyRecord record, @Nullable Object result);

    /**
     * Erases the results, arguments, keys, trace ids and the name from this caller's records, in the current tenant. Their repeats
     * still do not run: those of a finished call get {@code result-not-kept}. A call that is running now is left alone.
     * This reads the whole store.
     *
     * @param caller the principal's name, or what the {@link IdempotencyCallerResolver} returns
     * @return how many records were erased
     */
    int forget(String caller);
}

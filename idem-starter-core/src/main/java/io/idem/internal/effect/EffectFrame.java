package io.idem.internal.effect;

import io.idem.internal.work.Body;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * What a watcher sees of a guarded call or a step. The watcher reports each write and request here, and gets an
 * {@link Effect} to tell the outcome to. A frame can be taken to another thread.
 */
public sealed interface EffectFrame permits Frame {

    /** Where a watcher finds the frame of its thread. */
    interface Source {

        /** Returns the frame of the innermost call or step on this thread, or null outside a guarded call. */
        @Nullable
        EffectFrame top();

        /** Notes that a data source or a client is watched by its thread, which a reactive chain does not keep. */
        void noteThreadBoundWatcher();
    }

    /** Runs the work on the current thread as a part of this frame. */
    @Nullable
    Object runInside(Body work) throws Throwable;

    /** Returns a frame for work that may happen again, and so has no effects. */
    EffectFrame harmless();

    /** Returns a harmless frame in which the writes of a persistence context that the call has open still count. */
    EffectFrame safeToRepeat();

    /** Whether the work in this frame may happen again. */
    boolean isHarmless();

    /** Whether no write counts here, so that the watcher need not read the statements. */
    boolean ignoresWrites();

    /** A statement in auto-commit mode is about to be sent. Returns null if the statement is no call's effect. */
    @Nullable
    Effect write(Effect.Name name);

    /** Like {@link #write}, for a statement in the thread's transaction. The effect begins when the transaction commits. */
    @Nullable
    Effect writeInTransaction(Effect.Name name);

    /** A connection is about to commit on this thread. */
    void beforeCommit();

    /** A request that may change something is about to be sent. Returns null if the request is no call's effect. */
    @Nullable
    Effect request(Effect.Name name, Collection<? extends Collection<String>> headers);

    /** A request has left, even if it only reads. A time-out before the request ends is put down to this request. */
    void requestSent();

    /**
     * A request has ended. The status is noted because a client turns the status into an exception only after the
     * watcher has returned.
     *
     * @param status zero if there was no answer
     */
    void requestEnded(int status);

    /** The subscriber has stopped waiting for a request. */
    void requestCancelled(boolean inBlockingCall);

    /** The watcher has reported whatever this failure left behind, so the failure adds no doubt if the call ends with it. */
    void accountFor(Throwable failure);

    /** A statement or a connection has failed. */
    void databaseFailed();

    /** The call has handed its work to something that idem does not watch. */
    void noteUnfollowed();
}

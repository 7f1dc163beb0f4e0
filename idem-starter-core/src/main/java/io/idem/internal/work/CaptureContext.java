package io.idem.internal.work;

import io.idem.IdempotencyException;
import org.jspecify.annotations.Nullable;

/** The run whose result a {@link Results.Capture} takes down. */
public interface CaptureContext {

    boolean encryptsItsResult();

    /** Carries the run's asynchronous work to this thread, so that what it does there is watched too. */
    void enterThread();

    void leaveThread();

    /** The run has handed some of its work to something that idem does not watch. */
    void noteUnfollowed();

    /**
     * Asked once the final outcome has been given to the engine. It is not null if that outcome tells the client no, and the
     * store has not taken this. The finisher may then still book, so the client must get this refusal and retry.
     */
    default @Nullable IdempotencyException refusalInPlaceOfAnswer() {
        return null;
    }
}

package io.idem.internal.engine;

import io.idem.internal.journal.KnownCall;
import io.idem.internal.rules.FinishPlan;
import io.idem.spi.Bytes;
import java.time.Duration;

/** What a call has to do with the finisher. */
public sealed interface Finishing {

    Finishing NEVER = new Never();

    record Never() implements Finishing {}

    /**
     * A client's call of a method with {@code finishAfter}.
     *
     * @param invocation the method and its arguments, not yet encrypted
     */
    record Later(Duration after, Bytes invocation) implements Finishing {}

    /**
     * The finisher's own retry.
     *
     * @param seen the record and the mark that the finisher has read. It takes over these, or nothing
     */
    record Now(KnownCall seen, FinishPlan plan, Duration nextPause) implements Finishing {}
}

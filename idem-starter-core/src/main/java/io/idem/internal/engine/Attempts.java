package io.idem.internal.engine;

import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.IdempotencyException.ResultNotKept;
import io.idem.internal.key.Identity;
import io.idem.spi.Bytes;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The attempts at one call or step. */
final class Attempts {

    final Duration patience;
    private final Engine engine;
    private final Duration retention;
    private GuardedCall call;
    private @Nullable Attempt last;

    Attempts(Engine engine, GuardedCall call, Duration retention, Duration patience) {
        this.engine = engine;
        this.call = call;
        this.retention = retention;
        this.patience = patience;
    }

    GuardedCall call() {
        return call;
    }

    Engine.Answer untilAnswered() throws Throwable {
        refuseOwnRepeat();
        return (patience.isZero() ? tryOnce() : tryInLine()).answer();
    }

    /** It would wait for itself, or take its own record over. */
    void refuseOwnRepeat() {
        for (Frame outer = engine.transactions.calls.top(); outer != null; outer = outer.outer()) {
            if (outer.call().identity.id().equals(call.identity().id())) {
                throw new InFlight();
            }
        }
    }

    Waiters.Place joinLine() {
        return engine.waiters.join(call.identity().id(), patience);
    }

    /** Those ahead in the line may be waiting for this call's transaction. */
    boolean mayAwaitFront() {
        return engine.transactions.outermost() == null;
    }

    private Attempt tryInLine() throws Throwable {
        try (Waiters.Place place = joinLine()) {
            if (mayAwaitFront()) {
                place.awaitFront();
            }
            Attempt attempt;
            do {
                attempt = tryOnce();
            } while (attempt.isWorthRepeating() && place.pause());
            return attempt;
        }
    }

    private Attempt tryOnce() throws Throwable {
        Attempt attempt = tryAndRecover();
        return takesFormMetBy(attempt) ? tryAndRecover() : attempt;
    }

    /** Whether the record that has stopped the attempt is this request's in another form. The next goes by that one. */
    boolean takesFormMetBy(Attempt attempt) {
        Bytes met = attempt.fingerprintMet();
        Identity same = met == null ? call.identity() : call.identity().meeting(met);
        boolean other = !same.fingerprint().equals(call.identity().fingerprint());
        call = other ? call.as(same) : call;
        return other;
    }

    private Attempt tryAndRecover() throws Throwable {
        Attempt first = next(null);
        try {
            return first.run();
        } catch (Throwable failure) {
            if (!first.hitUniqueIndex(failure)) {
                throw failure;
            }
            return next(failure).run();
        }
    }

    Attempt next(@Nullable Throwable violation) {
        Attempt attempt = new Attempt(engine, call, call.identity().claim(engine.upkeep.lease(), retention), violation);
        last = attempt;
        return attempt;
    }

    boolean ran() {
        return last != null && last.ran();
    }

    /** Whether a step has failed because an earlier run's record stands in its way. */
    boolean isBlockedStep(Throwable failure) {
        return (failure instanceof OutcomeUnknown || failure instanceof ResultNotKept) && !ran();
    }

    /** The look-up that may still give such a step its result. */
    GuardedCall.@Nullable Recovery recoveryAfter(Throwable refusal) {
        return refusal instanceof OutcomeUnknown ? null : call.options().recovery();
    }

    /** Not result-not-kept, which would tell the client that its whole request is done. */
    OutcomeUnknown stepBlocks() {
        engine.reporter.stepBlocks(
                call.identity().label().operation(), call.identity().id().hex());
        return new OutcomeUnknown();
    }
}

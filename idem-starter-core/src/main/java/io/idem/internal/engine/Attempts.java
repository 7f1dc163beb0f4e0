package io.idem.internal.engine;

import io.idem.internal.hold.Waiters;
import io.idem.internal.key.Identity;
import io.idem.spi.Bytes;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The attempts at one call. There are several if a repeat waits for the answer, or if {@code recover} is asked afterwards. */
public final class Attempts {

    public final Duration patience;
    private final Engine engine;
    private final Duration retention;
    private GuardedCall call;
    private @Nullable Attempt last;

    // A round adopts a stored fingerprint at most once, and runs anew after an undo at most once. So each round ends.
    private boolean mayAdoptFingerprint;
    private boolean mayRunAnew;

    Attempts(Engine engine, GuardedCall call, Duration retention, Duration patience) {
        this.engine = engine;
        this.call = call;
        this.retention = retention;
        this.patience = patience;
    }

    public GuardedCall call() {
        return call;
    }

    public Engine.Answer untilAnswered() throws Throwable {
        refuseOwnRepeat();
        return (patience.isZero() ? runRound() : tryInLine()).answer();
    }

    public void refuseOwnRepeat() {
        engine.calls.refuseIfRunning(call.identity().id());
    }

    public Waiters.Place joinLine() {
        return engine.waiters.join(call.identity().id(), patience);
    }

    /** Those ahead in the line may be waiting for this call's transaction. */
    public boolean mayAwaitFront() {
        return engine.transactions.outermost() == null;
    }

    private Attempt tryInLine() throws Throwable {
        try (Waiters.Place place = joinLine()) {
            if (mayAwaitFront()) {
                place.awaitFront();
            }
            Attempt attempt;
            do {
                attempt = runRound();
            } while (attempt.isWorthRepeating() && place.pause());
            return attempt;
        }
    }

    private Attempt runRound() throws Throwable {
        Attempt attempt = first();
        while (true) {
            Attempt next = after(attempt, attempt.runOnThisThread());
            if (next == null) {
                return attempt;
            }
            attempt = next;
        }
    }

    /** Begins a round, which is one attempt and those that {@link #after} adds. A repeat that waits takes several rounds. */
    public Attempt first() {
        mayAdoptFingerprint = true;
        mayRunAnew = true;
        return next(null);
    }

    /**
     * Returns the attempt that must follow at once, or null if the round is over. Throws what the method's caller is to get.
     *
     * @param failure what {@link Attempt#failed} has returned, if the attempt has failed
     */
    public @Nullable Attempt after(Attempt ended, @Nullable Throwable failure) throws Throwable {
        Throwable thrown = ended.thrownAfter(failure);
        if (thrown != null) {
            if (!ended.hitUniqueIndex(thrown)) {
                throw thrown;
            }
            return next(thrown);
        }
        if (mayAdoptFingerprint && adoptsStoredFingerprint(ended)) {
            mayAdoptFingerprint = false;
            return next(null);
        }
        if (mayRunAnew && ended.hasClearedTheWay()) {
            mayAdoptFingerprint = false;
            mayRunAnew = false;
            return next(null);
        }
        return null;
    }

    /** Whether the record that has stopped the attempt has an equivalent fingerprint, which the next attempt then takes. */
    private boolean adoptsStoredFingerprint(Attempt attempt) {
        Bytes met = attempt.fingerprintMet();
        Identity same = met == null ? call.identity() : call.identity().meeting(met);
        boolean other = !same.fingerprint().equals(call.identity().fingerprint());
        call = other ? call.as(same) : call;
        return other;
    }

    private Attempt next(@Nullable Throwable violation) {
        if (last != null && call.finishing() instanceof Finishing.Now now) {
            call = call.with(last.continuing(now));
        }
        Attempt attempt = new Attempt(engine, call, call.identity().claim(engine.upkeep.lease(), retention), violation);
        last = attempt;
        return attempt;
    }

    boolean ran() {
        return last != null && last.ran();
    }
}

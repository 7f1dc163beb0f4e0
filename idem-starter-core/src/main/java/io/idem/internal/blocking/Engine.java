package io.idem.internal.blocking;

import io.idem.IdempotencyException.CallerChanged;
import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.IdempotencyException.ResultNotKept;
import io.idem.internal.codec.Encryption;
import io.idem.internal.config.Operations;
import io.idem.internal.key.Identity;
import io.idem.internal.observation.CallListener;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.Arrival;
import io.idem.internal.store.ChosenStores;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.IdempotencyStore;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a call once. The annotation, the lambda API and the path rules all come through here. */
public final class Engine {

    private static final int MAX_WAITERS_PER_KEY = 16;

    /** What the method's caller gets: the value of this run, or of the first. */
    public record Answer(@Nullable Object value, boolean replayed) {}

    final ChosenStores stores;
    final Transactions transactions;
    final Upkeep upkeep;
    final Locks locks;
    final Reporter reporter;
    final Encryption encryption;

    /** The records that methods on this node hold in their open transactions. */
    final Set<Bytes> uncommitted = ConcurrentHashMap.newKeySet();

    private final Operations operations;
    private final List<CallListener> listeners;
    private final Waiters waiters = new Waiters(MAX_WAITERS_PER_KEY, Duration.ofMillis(100));

    public Engine(
            ChosenStores stores,
            Transactions transactions,
            Upkeep upkeep,
            Locks locks,
            Operations operations,
            Reporter reporter,
            Encryption encryption,
            List<CallListener> listeners) {
        this.encryption = encryption;
        this.stores = stores;
        this.transactions = transactions;
        this.upkeep = upkeep;
        this.locks = locks;
        this.operations = operations;
        this.reporter = reporter;
        this.listeners = listeners;
    }

    /** Returns the first answer, or throws a refusal. The preparation reads the key and the request. */
    public Answer run(String operation, Supplier<GuardedCall> preparation) throws Throwable {
        CallListener.Span span = CallListener.startAll(listeners, operation);
        Attempts attempts = null;
        Throwable failure = null;
        try {
            GuardedCall call = preparation.get();
            Duration retention = operations.retentionOf(
                    operation, call.options().retention(), call.identity().keyed());
            if (call.identity().variants().hasOtherIds()) {
                call = call.as(new FirstArrival(stores.pinned(), call.identity()).agreeOn(retention));
            }
            attempts = new Attempts(
                    call, retention, operations.waitOf(operation, call.options().waitFor()));
            return attempts.untilAnswered();
        } catch (Throwable e) {
            failure = e;
            throw e;
        } finally {
            span.ended(attempts == null ? null : attempts.call.identity(), attempts != null && attempts.ran(), failure);
        }
    }

    /**
     * Looks at the record of a call that cannot run, and writes nothing. Returns true if an answer is there or on its way,
     * and false if the call is no repeat. Throws the refusal of one that is in doubt.
     */
    public boolean hasAnswerFor(Identity given) {
        IdempotencyStore store = stores.pinned();
        Identity identity = new FirstArrival(store, given).soFar();
        if (uncommitted.contains(ChosenStores.qualify(identity.id(), store))) {
            return true;
        }
        KnownCall known = Records.ask(() -> Optional.ofNullable(KnownCall.read(store, identity.id())))
                .orElse(null);
        if (known == null) {
            return false;
        }
        Claim claim = identity.meeting(known.shown().fingerprint()).claim(upkeep.lease(), upkeep.lease());
        return switch (new Arrival(claim, false, null).verdictOn(known.shown())) {
            case REPLAY, WAIT -> true;
            case OUTCOME_UNKNOWN, TAKE_OVER -> throw new OutcomeUnknown();
            case CALLER_CHANGED -> throw new CallerChanged();
            default -> false;
        };
    }

    /** Runs a step. Its call is marked first, so that whoever finds the call finds the step. */
    @Nullable
    Object runStep(GuardedCall step) throws Throwable {
        GuardedCall.Step place = Objects.requireNonNull(step.step());
        place.of().mark.beforeStep(place.name());
        // It does not wait for an earlier run's: its call may hold a connection.
        Attempts attempts = new Attempts(step, place.of().claim.retention(), Duration.ZERO);
        try {
            return attempts.untilAnswered().value();
        } catch (OutcomeUnknown | ResultNotKept refusal) {
            if (attempts.ran()) {
                throw refusal;
            }
            GuardedCall.Recovery recovery = step.options().recovery();
            GuardedCall.Body found = recovery == null || refusal instanceof OutcomeUnknown ? null : recovery.lookUp();
            if (found != null) {
                return found.run();
            }
            reporter.stepBlocks(
                    step.identity().label().operation(), step.identity().id().hex());
            // Not result-not-kept, which would tell the client that its whole request is done.
            throw new OutcomeUnknown();
        }
    }

    private final class Attempts {

        private GuardedCall call;
        private final Duration retention;
        private final Duration patience;
        private @Nullable Attempt last;

        Attempts(GuardedCall call, Duration retention, Duration patience) {
            this.call = call;
            this.retention = retention;
            this.patience = patience;
        }

        Answer untilAnswered() throws Throwable {
            if (transactions.calls.calls().stream()
                    .anyMatch(
                            outer -> outer.identity.id().equals(call.identity().id()))) {
                // It would wait for itself, or take its own record over.
                throw new InFlight();
            }
            return (patience.isZero() ? tryOnce() : tryInLine()).answer();
        }

        private Attempt tryInLine() throws Throwable {
            try (Waiters.Place place = waiters.join(call.identity().id(), patience)) {
                // Those ahead in the line may be waiting for this thread's transaction.
                if (transactions.outermost() == null) {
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
            Bytes met = attempt.fingerprintMet();
            Identity same = met == null ? call.identity() : call.identity().meeting(met);
            if (same.fingerprint().equals(call.identity().fingerprint())) {
                return attempt;
            }
            call = call.as(same);
            return tryAndRecover();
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

        private Attempt next(@Nullable Throwable violation) {
            Attempt attempt =
                    new Attempt(Engine.this, call, call.identity().claim(upkeep.lease(), retention), violation);
            last = attempt;
            return attempt;
        }

        boolean ran() {
            return last != null && last.ran();
        }
    }
}

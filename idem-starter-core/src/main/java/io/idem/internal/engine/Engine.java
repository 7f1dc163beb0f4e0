package io.idem.internal.engine;

import io.idem.IdempotencyException.CallerChanged;
import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.internal.codec.Encryption;
import io.idem.internal.config.Operations;
import io.idem.internal.effect.CallStack;
import io.idem.internal.hold.Locks;
import io.idem.internal.hold.Upkeep;
import io.idem.internal.hold.Waiters;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.key.Identity;
import io.idem.internal.observation.CallListener;
import io.idem.internal.observation.Reporter;
import io.idem.internal.rules.Arrival;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.store.Refuse;
import io.idem.internal.transaction.Transactions;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.IdempotencyStore;
import java.time.Duration;
import java.util.List;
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
    final CallStack calls;
    final Transactions transactions;
    final Upkeep upkeep;
    final Locks locks;
    final Reporter reporter;
    final Encryption encryption;

    /** The records that methods on this node hold in their open transactions. */
    final Set<Bytes> uncommitted = ConcurrentHashMap.newKeySet();

    final Operations operations;
    public final List<CallListener> listeners;
    final Waiters waiters = new Waiters(MAX_WAITERS_PER_KEY, Duration.ofMillis(100));

    public Engine(
            ChosenStores stores,
            CallStack calls,
            Transactions transactions,
            Upkeep upkeep,
            Locks locks,
            Operations operations,
            Reporter reporter,
            Encryption encryption,
            List<CallListener> listeners) {
        this.encryption = encryption;
        this.stores = stores;
        this.calls = calls;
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
            attempts = attemptsAt(operation, preparation.get());
            return attempts.untilAnswered();
        } catch (Throwable e) {
            failure = e;
            throw e;
        } finally {
            end(span, attempts, failure);
        }
    }

    public Attempts attemptsAt(String operation, GuardedCall given) {
        Duration retention = operations.retentionOf(
                operation, given.options().retention(), given.identity().keyed());
        GuardedCall call = given.identity().variants().hasOtherIds()
                ? given.as(new FirstArrival(stores.pinned(), given.identity()).agreeOn(retention))
                : given;
        return new Attempts(
                this,
                call,
                retention,
                call.finishing() instanceof Finishing.Now
                        ? Duration.ZERO
                        : operations.waitOf(operation, call.options().waitFor()));
    }

    public static void end(CallListener.Span span, @Nullable Attempts attempts, @Nullable Throwable failure) {
        span.ended(attempts == null ? null : attempts.call().identity(), attempts != null && attempts.ran(), failure);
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
        KnownCall known = Refuse.ifStoreFails(() -> Optional.ofNullable(KnownCall.read(store, identity.id())))
                .orElse(null);
        if (known == null) {
            return false;
        }
        Claim claim = identity.meeting(known.shown().fingerprint()).claim(upkeep.lease(), upkeep.lease());
        return switch (Arrival.looking(claim, operations.rerunWindow()).verdictOn(known.shown())) {
            case REPLAY, WAIT -> true;
            case OUTCOME_UNKNOWN, TAKE_OVER -> throw new OutcomeUnknown();
            case CALLER_CHANGED -> throw new CallerChanged();
            default -> false;
        };
    }
}

package io.idem.internal.finish;

import io.idem.IdempotencyException;
import io.idem.internal.engine.Finishing;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.key.Digest;
import io.idem.internal.observation.Reporter;
import io.idem.internal.operator.Repairs;
import io.idem.internal.rules.FinishPlan;
import io.idem.internal.rules.FinishRule;
import io.idem.internal.rules.Note;
import io.idem.internal.store.TableStore;
import io.idem.internal.work.Body;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.Label;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the retry that a client has not sent. The retry goes through the engine like any other, so all that keeps a repeat
 * from running twice holds for it too. This class has no threads: see {@link FinisherThreads}.
 */
public record Finisher(
        SearchableStore truth,
        String namespace,
        Finishable methods,
        FinishRule rule,
        Repairs repairs,
        Reporter reporter) {

    /** The bean that has the finisher. It is no {@code Supplier}, because Spring Cloud Stream would poll such a bean. */
    public interface Source {

        /** Null if no method has {@code finishAfter}. It is there even if this node's finisher is switched off. */
        @Nullable
        Finisher finisher();
    }

    private static final Logger log = LoggerFactory.getLogger(Finisher.class);

    /** Longer than two nodes need to give up the same call at once. */
    private static final Duration ANNOUNCEMENT = Duration.ofMinutes(1);

    /** One store for each database behind a routing data source, and otherwise one store. */
    public List<? extends SearchableStore> stores() {
        return truth instanceof TableStore table ? table.inEachDatabase() : List.of(truth);
    }

    /** The ids of calls that are due, the longest due first. */
    public List<Bytes> findDue(SearchableStore store, int limit) {
        return store.findDue(namespace, methods.operations(), limit).stream()
                .map(KnownCall::idOf)
                .distinct()
                .toList();
    }

    /** Returns the call's retry if it is still due and may be retried. Otherwise this sees to it that it is not listed again. */
    public Optional<Runnable> retryIfDue(SearchableStore store, Bytes id) {
        return read(store, id)
                .filter(call -> call.both().anyMatch(StoredRecord::isDue))
                .flatMap(call -> retryOf(store, call));
    }

    /** The same without waiting for the call's pause to end. */
    public Optional<Runnable> retryNow(SearchableStore store, Bytes id) {
        return read(store, id).flatMap(call -> retryOf(store, call));
    }

    private static Optional<KnownCall> read(SearchableStore store, Bytes id) {
        return Optional.ofNullable(KnownCall.read(store, id))
                .filter(call -> call.both().noneMatch(StoredRecord::isRunning));
    }

    private Optional<Runnable> retryOf(SearchableStore store, KnownCall call) {
        if (call.shown().isDone()) {
            // A crash just after the commit has left the mark behind, with the arguments in it.
            if (call.mark() != null && !call.mark().isDone()) {
                repairs.closeMark(store, call);
            }
            return Optional.empty();
        }
        switch (rule.moveOn(call.planned())) {
            case RETRY -> {
                return prepare(store, call);
            }
            case GIVE_UP -> giveUp(store, call, "it has been open for idem.finish.give-up-after");
            case LEAVE -> reschedule(store, call, null);
        }
        return Optional.empty();
    }

    private Optional<Runnable> prepare(SearchableStore store, KnownCall call) {
        FinishPlan plan = Objects.requireNonNull(Note.of(call.planned()).plan());
        Finishing.Now now = new Finishing.Now(call, plan, FinishRule.nextPause(call.planned(), plan));
        try {
            Body retry = methods.retryOf(now, store);
            return Optional.of(() -> run(retry, store, now));
        } catch (Finishable.CannotRetry e) {
            if (FinishRule.waitsForAnotherNode(plan, now.nextPause())) {
                reschedule(store, call, now.nextPause());
            } else {
                giveUp(store, call, String.valueOf(e.getMessage()));
            }
        } catch (RuntimeException e) {
            afterFailure(store, now, e);
        }
        return Optional.empty();
    }

    private void run(Body retry, SearchableStore store, Finishing.Now now) {
        try {
            retry.run();
        } catch (Throwable failure) {
            afterFailure(store, now, failure);
        }
    }

    /** A run that has taken the call over has said what comes next. One that has not must not be repeated at once. */
    private void afterFailure(SearchableStore store, Finishing.Now tried, Throwable failure) {
        KnownCall seen = tried.seen();
        KnownCall call =
                read(store, seen.id()).filter(again -> !again.shown().isDone()).orElse(null);
        // A call that is gone has been undone, and its method's exception is no news.
        if (call == null || failure instanceof IdempotencyException) {
            log.debug(
                    "The finisher's retry of record {} has ended with an exception",
                    seen.id().hex(),
                    failure);
        } else {
            log.warn("The finisher's retry of record {} has failed", seen.id().hex(), failure);
        }
        if (call == null || !call.hasOwnersOf(seen)) {
            return;
        }
        if (failure instanceof IdempotencyException.OutcomeUnknown) {
            giveUp(store, call, "it is in doubt, and its method has no 'recover' or RERUN that would let a retry in");
        } else {
            reschedule(store, call, tried.nextPause());
        }
    }

    private void giveUp(SearchableStore store, KnownCall call, String reason) {
        StoredRecord planned = call.planned();
        if (reschedule(store, call, null) && isFirstToAnnounce(store, planned)) {
            reporter.gaveUp(
                    Claim.like(planned, planned.owner(), Duration.ZERO, Duration.ZERO)
                            .under(call.id()),
                    reason);
        }
    }

    /** Two nodes may give the same call up at once, and a listener should hear of it once. */
    private boolean isFirstToAnnounce(SearchableStore store, StoredRecord givenUp) {
        Bytes id = new Digest().add("given up").add(givenUp.owner().toString()).full();
        Claim once = new Claim(
                id,
                UUID.randomUUID(),
                id.slice(0, 16),
                Bytes.EMPTY,
                Label.internal(namespace, "given up"),
                ANNOUNCEMENT,
                Duration.ZERO);
        return store.claim(once) instanceof ClaimResult.Won;
    }

    /** Returns false if a run or an operator has taken the call meanwhile. */
    private boolean reschedule(SearchableStore store, KnownCall call, @Nullable Duration dueAfter) {
        return call.both()
                .filter(record -> record.dueAt() != null)
                .allMatch(record -> repairs.reschedule(store, call, record, dueAfter));
    }
}

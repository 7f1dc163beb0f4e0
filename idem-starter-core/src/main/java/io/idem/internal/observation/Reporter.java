package io.idem.internal.observation;

import io.idem.IdempotencyEvent;
import io.idem.IdempotencyException;
import io.idem.internal.config.Occasionally;
import io.idem.internal.key.Identity;
import io.idem.internal.rules.Progress;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;

/** Turns what the engine does into events and log lines. Records are named by their id, never by a client's text. */
public final class Reporter implements CallListener {

    private static final Logger log = LoggerFactory.getLogger(Reporter.class);

    private final ApplicationEventPublisher events;

    private final LongAdder leasesLost = new LongAdder();
    private final LongAdder finished = new LongAdder();
    private final LongAdder undone = new LongAdder();
    private final LongAdder givenUp = new LongAdder();
    private final Occasionally outageLog = new Occasionally();

    public Reporter(ApplicationEventPublisher events) {
        this.events = events;
    }

    long leasesLost() {
        return leasesLost.sum();
    }

    long callsFinished() {
        return finished.sum();
    }

    long callsUndone() {
        return undone.sum();
    }

    long callsGivenUp() {
        return givenUp.sum();
    }

    @Override
    public Span started(String operation) {
        return (identity, ran, failure) -> {
            if (!ran) {
                answered(operation, identity, failure);
            }
        };
    }

    private void answered(String operation, @Nullable Identity identity, @Nullable Throwable failure) {
        String id = identity == null ? "" : identity.id().hex();
        if (failure == null) {
            publish(new IdempotencyEvent.Replayed(operation, id));
        } else if (failure instanceof IdempotencyException refusal) {
            if (refusal instanceof IdempotencyException.StoreUnavailable) {
                reportOutage(refusal);
            } else if (refusal instanceof IdempotencyException.OutcomeUnknown) {
                refusedInDoubt(operation, id);
            }
            // Not at a higher level, since any client could then fill the log.
            log.debug(
                    "A call of '{}' was refused{}. {}",
                    operation,
                    id.isEmpty() ? "" : " (record " + id + ")",
                    refusal.getMessage());
            publish(new IdempotencyEvent.Refused(operation, id, refusal.code()));
        }
    }

    private void reportOutage(IdempotencyException refusal) {
        if (outageLog.isDue()) {
            log.error(
                    "idem is refusing calls with store-unavailable, because it cannot read or write its records",
                    refusal.getCause());
        }
    }

    public void refusedInDoubt(String operation, String id) {
        log.warn(
                "A retry of '{}' was refused, because record {} is in doubt or an operator holds it. Decide about the call in idem's console or actuator endpoint.",
                operation,
                id);
    }

    public void stepBlocks(String step, String id) {
        log.warn(
                "A retry cannot go on after the step '{}': record {} is in doubt, or has no result that can be read as its class is now."
                        + " Settle it with its result, or free it if it took no effect.",
                step,
                id);
    }

    public void leftUnfinished(Claim claim, Progress progress, Map<String, String> providerKeys, boolean hasFinisher) {
        log.info(
                "A call of '{}' has failed, and has begun the steps or step keys {}. Record {} is unfinished until {} gets through.{}",
                claim.label().operation(),
                Label.readable(Stream.concat(progress.steps().stream(), progress.keys().keySet().stream())
                        .toList()
                        .toString()),
                claim.id().hex(),
                hasFinisher ? "the finisher or a client's retry" : "a client's retry",
                keysSent(providerKeys));
    }

    public void toldNoWithStepsStanding(Claim claim) {
        log.warn(
                "A call of '{}' was refused after a step or another effect, so the finisher will not book it, and no undoFor has taken that effect back. Record {} waits for a client's retry or an operator.",
                claim.label().operation(),
                claim.id().hex());
    }

    public void finished(Claim claim) {
        finished.increment();
        log.info(
                "The finisher has completed a call of '{}': record {} is done.",
                claim.label().operation(),
                claim.id().hex());
        publish(new IdempotencyEvent.Finished(
                claim.label().operation(), claim.id().hex()));
    }

    public void gaveUp(Claim claim, String reason) {
        givenUp.increment();
        log.warn(
                "The finisher has given up a call of '{}', because {}. Record {} stays open until an operator or a client's retry settles it.",
                claim.label().operation(),
                reason,
                claim.id().hex());
        publish(new IdempotencyEvent.GaveUp(
                claim.label().operation(), claim.id().hex()));
    }

    public void undone(Claim claim) {
        undone.increment();
        log.info(
                "A call of '{}' has failed, and the steps of record {} were undone.",
                claim.label().operation(),
                claim.id().hex());
        publish(new IdempotencyEvent.Undone(
                claim.label().operation(), claim.id().hex()));
    }

    public void undoFailed(Claim claim, Throwable failure) {
        log.warn(
                "A step of '{}' could not be undone: record {} stays open, and its next run tries again.",
                claim.label().operation(),
                claim.id().hex(),
                failure);
    }

    public void undoForbidden(Claim claim, List<String> steps) {
        log.warn(
                "The steps {} of '{}' are not undone, because the call has another effect that stands or is unknown, or because an"
                        + " earlier run may still book with them. Record {} stays open.",
                Label.readable(steps.toString()),
                claim.label().operation(),
                claim.id().hex());
    }

    public void undoMissedAStep(Claim claim) {
        inDoubt(
                claim,
                "was entered again to complete an undo, and has not come by the step that is to be undone",
                "Take the step back by hand, and then free the call.");
    }

    /** Names what stands, and the settings that would call it harmless. */
    public void leftInDoubt(
            Claim claim, List<String> effects, Map<String, String> providerKeys, List<String> settings) {
        inDoubt(
                claim,
                mayHaveLeft(effects),
                "To let a retry go on, put that work in a step or give the method a 'recover'. " + ifHarmless(settings)
                        + keysSent(providerKeys));
    }

    /**
     * Says what would let the step's retry go on.
     *
     * @param mayGoOn whether the step has {@code recover} or {@code RERUN}
     * @param thrown the step's exception, if naming it in {@code notDoneFor} would have freed the step
     */
    public void stepLeftInDoubt(
            Claim claim,
            List<String> effects,
            @Nullable String providerKey,
            boolean mayGoOn,
            @Nullable Throwable thrown) {
        String advice = mayGoOn
                ? "A retry asks the step's 'recover', or with RERUN sends the step again until its rerun window closes."
                : "To let a retry go on, the step needs 'recover' or RERUN.";
        if (thrown != null) {
            Class<?> type = thrown.getClass();
            advice += " The step has thrown " + type.getSimpleName()
                    + ". Only if that type always proves that the step had no effect,"
                    + " which a general type of the JDK or an SDK does not, add .notDoneFor("
                    + Objects.requireNonNullElse(type.getCanonicalName(), type.getName()) + ".class) to the step.";
        }
        inDoubt(
                claim,
                mayHaveLeft(effects),
                advice + (providerKey == null ? "" : " The step was given the key " + providerKey + "."));
    }

    public void undoLeftInDoubt(Claim claim, boolean reruns) {
        inDoubt(
                claim,
                "has failed, and may have taken its step back all the same",
                reruns
                        ? "The call's next run sends the undo again with the same key, until the step's rerun window closes."
                        : "Its step has no RERUN, so look at the other service, and then settle or free this record.");
    }

    public void lostSteps(Claim claim, List<String> steps) {
        inDoubt(
                claim,
                "has succeeded without the steps " + Label.readable(steps.toString())
                        + ", which an earlier run had begun. It was rolled back where that was still possible",
                "Look at what those steps did. Then resume the call if it may do without them, or else settle or free it.");
    }

    /** With these keys an operator finds the charge at the provider. idem has made them, so they are no client's text. */
    private static String keysSent(Map<String, String> providerKeys) {
        return providerKeys.isEmpty()
                ? ""
                : " Its steps were given the keys " + Label.readable(providerKeys.toString()) + ".";
    }

    private static String mayHaveLeft(List<String> effects) {
        return "has not finished, and may have left " + (effects.isEmpty() ? "work" : effects) + " behind";
    }

    private static String ifHarmless(List<String> settings) {
        return "If doing that work twice does no harm, mark it with @SafeToRepeat"
                + (settings.isEmpty() ? "." : " or " + String.join(" and ", settings) + " (write * for an id).");
    }

    private void inDoubt(Claim claim, String what, String advice) {
        String operation = claim.label().operation();
        log.warn(
                "A call of '{}' {}: record {} is in doubt. {}",
                operation,
                what,
                claim.id().hex(),
                advice);
        publish(new IdempotencyEvent.InDoubt(operation, claim.id().hex()));
    }

    public void changed(IdempotencyEvent.Changed change, String pastTense) {
        log.info(
                "Record {} of '{}' was {} by {}.{}",
                change.recordId(),
                change.operation(),
                pastTense,
                nameOf(change.operator()),
                change.reason().isEmpty() ? "" : " The reason: " + change.reason());
        publish(change);
    }

    public void storedDataShown(String recordId, String operator) {
        log.info("The stored results and arguments of record {} were shown to {}.", recordId, nameOf(operator));
    }

    private static String nameOf(String operator) {
        return operator.isEmpty() ? "somebody who was not signed in" : "'" + Label.readable(operator) + "'";
    }

    public void leaseLost(Claim claim) {
        leasesLost.increment();
        log.warn(
                "A call of '{}' has lost record {}: it was taken over, freed, or lost by the store",
                claim.label().operation(),
                claim.id().hex());
    }

    /** The store has not taken a call's last write. It is kept for later if the backlog has room. */
    public void lastWriteFailed(Claim claim, boolean kept, RuntimeException failure) {
        String id = claim.id().hex();
        String operation = claim.label().operation();
        if (kept) {
            log.warn("The last write to record {} of '{}' will be retried: {}", id, operation, failure.toString());
        } else {
            log.error(
                    "The store is down and the backlog is full: record {} of '{}' will be in doubt, though its call has ended",
                    id,
                    operation,
                    failure);
        }
    }

    public void notSettled(Claim claim, Throwable failure) {
        log.error(
                "Record {} of '{}' could not be settled",
                claim.id().hex(),
                claim.label().operation(),
                failure);
    }

    private void publish(IdempotencyEvent event) {
        try {
            events.publishEvent(event);
        } catch (RuntimeException e) {
            log.error("A listener for {} failed", event, e);
        }
    }
}

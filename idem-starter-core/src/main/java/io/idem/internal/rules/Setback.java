package io.idem.internal.rules;

import io.idem.IdempotencyException;
import io.idem.spi.StoreException;
import org.jspecify.annotations.Nullable;

/**
 * How a run has failed to finish its call.
 *
 * @param status the status of a handler's response; zero for any other method, and where it is not known
 * @param isAnswer whether the application has chosen this outcome as its answer
 */
public record Setback(Cause cause, int status, boolean isAnswer) {

    public enum Cause {
        /** The method was not called, or idem has refused or cancelled a part of it. Nothing has said no to the request itself. */
        NOT_DECIDED,
        DATABASE,
        STEP_IN_DOUBT,
        OTHER;

        /** The failure is what the method's caller gets, and is null if the method has returned. */
        public static Cause of(@Nullable Throwable failure, boolean methodRan, boolean stepInDoubt) {
            if (!methodRan || (failure != null && asksForRetry(failure))) {
                return NOT_DECIDED;
            }
            if (failure != null && DatabaseFailures.isUntranslated(failure)) {
                return DATABASE;
            }
            return stepInDoubt ? STEP_IN_DOUBT : OTHER;
        }

        private static boolean asksForRetry(Throwable failure) {
            return failure instanceof Unattended
                    || IdempotencyException.in(failure)
                            .filter(refusal -> refusal.retryAfter().isPresent()
                                    || refusal instanceof IdempotencyException.OutcomeUnknown)
                            .isPresent();
        }
    }

    /** Whether the failure is one of the database or of idem's store, which says nothing about the request. */
    public static boolean mayPass(Throwable failure) {
        return DatabaseFailures.isOne(failure)
                || failure instanceof StoreException
                || failure instanceof Unattended
                || IdempotencyException.in(failure)
                        .flatMap(IdempotencyException::retryAfter)
                        .isPresent();
    }

    /** Whether the finisher may try again. Any other setback has told the client no, and the finisher never overrules that. */
    public boolean letsFinisherGoOn() {
        if (cause == Cause.NOT_DECIDED || status >= 500 || Ending.ofStatus(status) == Ending.RETRY) {
            return true;
        }
        return status < 400 && !isAnswer && cause != Cause.OTHER;
    }
}

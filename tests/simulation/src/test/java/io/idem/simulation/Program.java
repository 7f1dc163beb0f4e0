package io.idem.simulation;

import io.idem.Idempotency;
import io.idem.WhenInDoubt;

/** What the guarded method does. Each books one order, and returns the booking's receipt. */
enum Program {
    BOOKS,
    /** Through a watched client, with no key and no step. */
    CHARGES,
    CHARGES_WITH_STEP_KEY,
    /** Through a watched client, at a provider that ignores keys and cannot be asked. */
    PLAIN_STEP,
    /** Through an SDK, at a provider that honours keys. */
    RERUN_STEP,
    /** Through an SDK, at a provider that ignores keys and can be asked. */
    RECOVER_STEP,
    TWO_STEPS,
    /** If the booking fails, a catch block refunds in a step of its own. */
    REFUNDS_IN_A_STEP,

    /** Like {@link #RERUN_STEP}, with an {@code undoFor} for a booking that fails. */
    UNDOES_A_STEP,

    /** If the second step is declined, the first is undone. */
    UNDOES_TWO_STEPS;

    static final String CHARGE = "charge";
    static final String RESERVE = "reserve";
    static final String REFUND = "refund";

    String run(Idempotency idempotency, Clients clients) {
        return switch (this) {
            case BOOKS -> clients.book("nothing");
            case CHARGES -> clients.book(clients.watched(CHARGE, null));
            case CHARGES_WITH_STEP_KEY -> clients.book(clients.watched(CHARGE, idempotency.stepKey(CHARGE)));
            case PLAIN_STEP ->
                clients.book(idempotency.step(CHARGE, String.class).run(key -> clients.watched(CHARGE, null)));
            case RERUN_STEP -> clients.book(rerun(CHARGE, idempotency, clients));
            case RECOVER_STEP -> clients.book(recovering(idempotency, clients));
            case TWO_STEPS -> {
                rerun(RESERVE, idempotency, clients);
                yield clients.book(recovering(idempotency, clients));
            }
            case UNDOES_A_STEP -> clients.book(undoable(CHARGE, idempotency, clients));
            case UNDOES_TWO_STEPS -> {
                String reservation = undoable(RESERVE, idempotency, clients);
                yield clients.book(undoable(CHARGE, idempotency, clients), reservation);
            }
            case REFUNDS_IN_A_STEP -> bookOrRefund(rerun(CHARGE, idempotency, clients), idempotency, clients);
        };
    }

    private static String rerun(String step, Idempotency idempotency, Clients clients) {
        return idempotency
                .step(step, String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .notDoneFor(Clients.Declined.class)
                .run(key -> clients.throughSdk(step, key));
    }

    private static String undoable(String step, Idempotency idempotency, Clients clients) {
        return idempotency
                .step(step, String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .notDoneFor(Clients.Declined.class)
                .undoFor(Clients.SoldOut.class, clients::takeBack)
                .undoFor(Clients.Declined.class, clients::takeBack)
                .run(key -> clients.throughSdk(step, key));
    }

    private static String recovering(Idempotency idempotency, Clients clients) {
        return idempotency
                .step(CHARGE, String.class)
                .recover(() -> clients.lookUp(CHARGE))
                .run(key -> clients.throughSdk(CHARGE, null));
    }

    private static String bookOrRefund(String charge, Idempotency idempotency, Clients clients) {
        try {
            return clients.book(charge);
        } catch (Clients.SoldOut e) {
            rerun(REFUND, idempotency, clients);
            throw e;
        }
    }

    boolean undoes() {
        return this == UNDOES_A_STEP || this == UNDOES_TWO_STEPS;
    }

    boolean chargesOutsideSteps() {
        return this == CHARGES || this == CHARGES_WITH_STEP_KEY;
    }

    /** Whether an open call of this program never expires. */
    boolean hasSteps() {
        return this != BOOKS && this != CHARGES;
    }

    boolean settlesItsOwnDoubts() {
        return this != CHARGES && this != PLAIN_STEP && this != REFUNDS_IN_A_STEP;
    }

    /** Whether it relies on the provider's memory for keys. */
    boolean trustsKeys() {
        return hasSteps() && this != PLAIN_STEP && this != RECOVER_STEP;
    }
}

package io.idem.internal.journal;

import io.idem.internal.rules.FinishPlan;
import io.idem.internal.rules.Note;
import io.idem.spi.Claim;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What one run writes for the finisher: the call's plan, and how long after the run's end the call is due. Both go into
 * the call's mark, or into its record as long as there is no mark. They cost no write of their own.
 */
public final class Schedule {

    private final boolean isFinishers;
    private volatile @Nullable FinishPlan plan;
    private volatile @Nullable Duration dueAfter;

    private Schedule(@Nullable FinishPlan plan, @Nullable Duration dueAfter, boolean isFinishers) {
        this.plan = plan;
        this.dueAfter = dueAfter;
        this.isFinishers = isFinishers;
    }

    /** For a call that the finisher is to leave alone. The plan of an earlier run is dropped. */
    public static Schedule none() {
        return new Schedule(null, null, false);
    }

    public static Schedule ofClientsRun(FinishPlan plan) {
        return new Schedule(plan, plan.after(), false);
    }

    public static Schedule ofFinishersRun(FinishPlan plan, Duration nextPause) {
        return new Schedule(plan, nextPause, true);
    }

    public boolean isFinishers() {
        return isFinishers;
    }

    public boolean hasPlan() {
        return plan != null;
    }

    /** Whether the finisher will come back to the call if this run leaves it open. */
    public boolean isDue() {
        return dueAfter != null;
    }

    /** A client's retry shows that the client still wants the call, so the time until the finisher gives up starts again. */
    void takenOverAt(Instant now) {
        FinishPlan own = plan;
        if (own != null && !isFinishers) {
            plan = own.takenUpAt(now);
        }
    }

    /** The call's client is told no. Not even an operator's {@code resume} lets the finisher book after that. */
    public void forbidBooking() {
        setMayBook(false);
    }

    void setMayBook(boolean mayBook) {
        FinishPlan own = plan;
        if (own != null) {
            plan = own.withMayBook(mayBook);
        }
    }

    public void cancel() {
        dueAfter = null;
    }

    Note addTo(Note note) {
        return note.withPlan(plan);
    }

    Claim addTo(Claim claim) {
        return claim.withDueAfter(dueAfter);
    }
}

package io.idem.internal.step;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The steps and nested guarded calls that one run has come by, in their order. An undo goes back along them. */
public final class Milestones {

    public sealed interface Milestone {}

    /**
     * A step that has given the method its result.
     *
     * @param isStored says whether the store has that result, and tries to write it once more if it has not
     */
    public record Passed(Step step, @Nullable Object result, BooleanSupplier isStored) implements Milestone {}

    /** A step that has failed with this, or that still runs. */
    public record Unfinished(String step, @Nullable Throwable failure) implements Milestone {}

    /** A guarded call inside the run. It is kept apart from that call's own run, which a long outer call must not keep alive. */
    public static final class NestedCall implements Milestone {

        private volatile boolean stays = true;
        private volatile @Nullable CompletableFuture<?> transactionEnd;
        private volatile @Nullable CompletableFuture<?> settled;

        /** Whether the call's record is done or open, or may come to be. */
        public boolean stays() {
            return stays;
        }

        public void leavesNoRecord() {
            stays = false;
        }

        /** The call will undo its own steps once that transaction has ended. */
        public void undoesAfter(CompletableFuture<?> transaction, CompletableFuture<?> whenSettled) {
            settled = whenSettled;
            transactionEnd = transaction;
        }

        /** Completes when an undo that has begun is over. Only then is it known whether the call stays. */
        public CompletableFuture<?> undone() {
            CompletableFuture<?> end = transactionEnd;
            return end != null && end.isDone()
                    ? Objects.requireNonNull(settled)
                    : CompletableFuture.completedFuture(null);
        }
    }

    /** Steps are under their names, since a name that comes again is the same step. */
    private final Map<Object, Milestone> inOrder = new LinkedHashMap<>(0);

    synchronized void begun(String step) {
        if (!(inOrder.get(step) instanceof Passed)) {
            moveToEnd(step, new Unfinished(step, null));
        }
    }

    synchronized void failed(String step, Throwable failure) {
        if (inOrder.get(step) instanceof Unfinished) {
            inOrder.put(step, new Unfinished(step, failure));
        }
    }

    synchronized void passed(Passed passed) {
        if (!(inOrder.get(passed.step().name()) instanceof Passed)) {
            moveToEnd(passed.step().name(), passed);
        }
    }

    public synchronized void add(NestedCall call) {
        // A call that nests thousands of others keeps them only where they follow a step.
        if (!inOrder.isEmpty()) {
            inOrder.put(call, call);
        }
    }

    public synchronized List<Milestone> inOrder() {
        return new ArrayList<>(inOrder.values());
    }

    /** Writes the results again that the store has not taken. After a crash, such a step would be listed as in doubt. */
    public void storeResults() {
        for (Milestone milestone : inOrder()) {
            if (milestone instanceof Passed step) {
                var unused = step.isStored().getAsBoolean();
            }
        }
    }

    private void moveToEnd(String step, Milestone milestone) {
        inOrder.remove(step);
        inOrder.put(step, milestone);
    }
}

package io.idem.internal.step;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

    /** A step that has failed, or still runs. */
    public record Unfinished(String step) implements Milestone {}

    /** A guarded call inside the run. It stays if its record is done or open, or may come to be. */
    public record NestedCall(BooleanSupplier stays) implements Milestone {}

    /** Steps are under their names, since a name that comes again is the same step. */
    private final Map<Object, Milestone> inOrder = new LinkedHashMap<>(0);

    synchronized void begun(String step) {
        if (!(inOrder.get(step) instanceof Passed)) {
            moveToEnd(step, new Unfinished(step));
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

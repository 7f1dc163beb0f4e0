package io.idem.internal.step;

import io.idem.internal.journal.Journal;
import io.idem.internal.key.Identity;
import io.idem.internal.work.Options;
import io.idem.internal.work.ValueResults;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One step for the {@link StepRunner} to run.
 *
 * @param startedIn the run whose work has started the step
 * @param rerunWindow null for the usual one
 * @param isUndo whether this step takes another step back
 */
public record Step(
        String name,
        StepHost startedIn,
        Identity identity,
        Options options,
        List<Class<? extends Throwable>> notDoneFor,
        @Nullable Duration rerunWindow,
        ValueResults results,
        List<Undo> undos,
        boolean isUndo) {

    /** The step that takes this one back. It never asks {@code recover}, which looks for this step's own effect. */
    public Step undoAs(String undoName) {
        Identity undo = startedIn.callIdentity().step(undoName);
        Options same =
                new Options(null, null, result -> false, null, null, options.whenInDoubt(), options.inDoubtFor());
        ValueResults none = new ValueResults(results.values(), undo.label().operation(), void.class, false);
        return new Step(undoName, startedIn, undo, same, List.of(), rerunWindow, none, List.of(), true);
    }

    boolean mayStart() {
        return isUndo || startedIn.mayAct();
    }

    Journal journal() {
        return startedIn.journal();
    }
}

package io.idem.internal.rules;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far a call has come with its steps, over all its runs.
 *
 * @param steps the names of the steps that it has begun, in their order
 * @param keys the step keys that it has handed out by name, each with the store's time of its first use. A step's own
 *     record has one entry here if its first try under its present key is later than the record's creation
 * @param outerSteps for each step that has run inside another step, the name of that other step
 * @param skipped the steps that the last run had not passed when it came to commit. They stay listed if the call is done
 * @param waived the steps and step keys that a run may leave out, because an operator has seen them and resumed the call
 * @param retention how long the call and its steps stay once it is done; null if release 0.2.0 has written the note
 */
public record Progress(
        List<String> steps,
        Map<String, Instant> keys,
        Map<String, String> outerSteps,
        List<String> skipped,
        List<String> waived,
        @Nullable Duration retention,
        UndoState undo) {

    public static final Progress NONE = of(List.of());

    /** All that release 0.2.0 knows of. */
    public static Progress of(List<String> steps) {
        return new Progress(steps, Map.of(), Map.of(), List.of(), List.of(), null, UndoState.NONE);
    }

    /** For a step whose key is first used now. */
    public static Progress ofFirstTry(Instant now) {
        return new Progress(List.of(), Map.of("", now), Map.of(), List.of(), List.of(), null, UndoState.NONE);
    }

    public Progress with(UndoState other) {
        return new Progress(steps, keys, outerSteps, skipped, waived, retention, other);
    }

    public boolean isEmpty() {
        return steps.isEmpty() && keys.isEmpty();
    }
}

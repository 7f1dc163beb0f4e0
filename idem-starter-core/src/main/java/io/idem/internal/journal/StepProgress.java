package io.idem.internal.journal;

import io.idem.internal.rules.Note;
import io.idem.internal.rules.Progress;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.rules.StepsLeft;
import io.idem.internal.rules.UndoState;
import io.idem.spi.Label;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one run knows of its call's steps and step keys, those of earlier runs included. The {@link Mark} stores it. */
final class StepProgress {

    /** The mark is rewritten for each step. */
    private static final int MAX_STEPS = 1000;

    /** Later keys are not stored by name. The first key has bound the call already, and its window closes first. */
    private static final int MAX_STORED_KEYS = 100;

    private final Duration retention;
    private final Set<String> steps = new LinkedHashSet<>(0);
    private final Map<String, Instant> keys = new LinkedHashMap<>(0);
    private final Set<String> earlierKeys = new LinkedHashSet<>(0);
    private final Set<String> finishedEarlier = new LinkedHashSet<>(0);
    private final Set<String> finishedNow = new HashSet<>(0);
    private final Set<String> inDoubtEarlier = new LinkedHashSet<>(0);
    private final Map<String, String> outerSteps = new LinkedHashMap<>(0);
    private final Set<String> waived = new LinkedHashSet<>(0);

    /** The steps and step keys that this run has asked for. */
    private final Set<String> reached = new HashSet<>(0);

    /** The steps whose work this run has done itself. */
    private final Set<String> ranNow = new HashSet<>(0);

    private final Set<String> passed = new HashSet<>(0);
    private List<String> skipped = List.of();
    private UndoState undo = UndoState.NONE;

    StepProgress(Duration retention) {
        this.retention = retention;
    }

    /** Takes in what an earlier run has left. */
    synchronized void continueFrom(Note earlier) {
        steps.addAll(earlier.progress().steps());
        keys.putAll(earlier.progress().keys());
        earlierKeys.addAll(earlier.progress().keys().keySet());
        skipped = earlier.progress().skipped().isEmpty()
                ? skipped
                : earlier.progress().skipped();
        outerSteps.putAll(earlier.progress().outerSteps());
        waived.addAll(earlier.progress().waived());
        if (earlier.kind() == Note.Kind.MARK) {
            // A run that has lost the mark may still write the record, so only the mark can say what was decided.
            undo = earlier.progress().undo();
        }
    }

    /** An earlier run has left a record of the step. */
    synchronized void begunEarlier(String step, boolean finished) {
        (finished ? finishedEarlier : inDoubtEarlier).add(step);
    }

    /**
     * Returns whether there is something new to store.
     *
     * @param outer the step that this step runs inside, if there is one
     */
    synchronized boolean reach(String step, @Nullable String outer) {
        if (steps.size() >= MAX_STEPS && !steps.contains(step) && !undo.isUndoing()) {
            throw new IllegalStateException("A call may have " + MAX_STEPS + " steps at most");
        }
        reached.add(step);
        boolean hasMoved = outer != null && !outer.equals(outerSteps.put(step, outer));
        return steps.add(step) || hasMoved;
    }

    /** The step has given this run its result. If its work has not run, that result stands for the steps inside it. */
    synchronized void pass(String step) {
        reached.add(step);
        if (passed.add(step) && !ranNow.contains(step)) {
            outerSteps.forEach((inner, outer) -> {
                if (outer.equals(step)) {
                    pass(inner);
                }
            });
        }
    }

    /**
     * This run has made the step's record done.
     *
     * @param hasRun false if {@code recover} has given the result
     */
    synchronized void finish(String step, boolean hasRun) {
        finishedNow.add(step);
        if (hasRun) {
            ranNow.add(step);
        }
    }

    synchronized Set<String> finishedNow() {
        return Set.copyOf(finishedNow);
    }

    /** The step has left nothing, so it holds the call to nothing. */
    synchronized void drop(String step) {
        steps.remove(step);
    }

    synchronized boolean stands(String step) {
        return steps.contains(step);
    }

    /** The steps that earlier runs have named, and that this run has not come to. */
    synchronized List<String> notReached() {
        return steps.stream().filter(name -> !reached.contains(name)).toList();
    }

    /** Forgets the steps that an earlier run has named and never claimed. */
    synchronized void dropThoseWithoutRecord() {
        steps.removeIf(
                name -> !reached.contains(name) && !finishedEarlier.contains(name) && !inDoubtEarlier.contains(name));
    }

    synchronized UndoState undo() {
        return undo;
    }

    /** Returns whether there is something new to store. */
    synchronized boolean changeUndo(UnaryOperator<UndoState> change) {
        UndoState before = undo;
        undo = change.apply(before);
        return !undo.equals(before);
    }

    /** The step is as if it had never run. */
    synchronized void forgetUndone(UndoState.Pending undone) {
        steps.removeAll(List.of(undone.step(), undone.undoStep()));
        undo = undo.withPending(
                undo.pending().stream().filter(each -> !each.equals(undone)).toList());
    }

    /** Returns whether there is something new to store. A step that has passed has had its answer under that key. */
    synchronized boolean handOutKey(String name, Instant now) {
        reached.add(Label.readable(name));
        return !passed.contains(name) && keys.putIfAbsent(name, now) == null && keys.size() <= MAX_STORED_KEYS;
    }

    /** Forgets what the store has not taken. */
    synchronized void goBackTo(Progress stored) {
        steps.retainAll(stored.steps());
        keys.keySet().retainAll(stored.keys().keySet());
    }

    /** A refusal in this run says nothing about what an earlier run has done with the key. */
    synchronized void dropKeysIf(Predicate<String> wasRefused) {
        keys.keySet().removeIf(name -> !earlierKeys.contains(name) && wasRefused.test(name));
    }

    /** After {@code recover} has found nothing, a key that the other service may have forgotten is as good as new. */
    synchronized void renewKeysOutside(RerunWindow window, Instant now) {
        keys.replaceAll((name, firstUse) -> window.isOpen(firstUse, now) ? firstUse : now);
    }

    synchronized StepsLeft left() {
        if (!steps.isEmpty()) {
            return StepsLeft.STEP;
        }
        return keys.isEmpty() ? StepsLeft.NOTHING : StepsLeft.STEP_KEY;
    }

    synchronized boolean isEmpty() {
        return steps.isEmpty() && keys.isEmpty();
    }

    /**
     * What earlier runs have begun and this run has left out. A finished step must be passed. For a step in doubt or a
     * step key it is enough to ask, since the method may catch the step's refusal.
     */
    synchronized List<String> lostSteps() {
        if (reached.isEmpty()) {
            return List.of();
        }
        Stream<String> notReached =
                Stream.concat(inDoubtEarlier.stream(), earlierKeys.stream()).filter(name -> !reached.contains(name));
        return Stream.concat(notPassed(finishedEarlier).stream(), notReached)
                .filter(name -> !waived.contains(name))
                .distinct()
                .toList();
    }

    /** Called when the method has given the call's answer. Returns whether there is something new to store. */
    synchronized boolean noteSkippedSteps() {
        return noteSkipped(notPassed(steps));
    }

    /** The same while the method still runs, and may yet come to steps that have not finished. */
    synchronized boolean noteStepsNotYetPassed() {
        return noteSkipped(notPassed(finishedEarlier));
    }

    synchronized boolean hasFinishedSteps() {
        return !finishedEarlier.isEmpty();
    }

    private boolean noteSkipped(List<String> names) {
        boolean changed = !names.equals(skipped);
        skipped = names;
        return changed;
    }

    private List<String> notPassed(Set<String> names) {
        return names.stream().filter(name -> !passed.contains(name)).toList();
    }

    synchronized Progress progress() {
        if (isEmpty()) {
            return Progress.NONE;
        }
        Map<String, Instant> stored = new LinkedHashMap<>();
        keys.entrySet().stream()
                .limit(MAX_STORED_KEYS)
                .forEach(key -> stored.putIfAbsent(Label.readable(key.getKey()), key.getValue()));
        return new Progress(
                List.copyOf(steps), stored, Map.copyOf(outerSteps), skipped, List.copyOf(waived), retention, undo);
    }
}

package io.idem.internal.journal;

import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectLog;
import io.idem.internal.hold.FreedKeys;
import io.idem.internal.hold.Settlement;
import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Progress;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.rules.Standing;
import io.idem.spi.Bytes;
import io.idem.spi.StoredRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a call or a step inherits when its claim replaces an earlier run's record or mark. */
public final class EarlierRuns {

    private final List<String> effects = new ArrayList<>(0);

    /** What every note of this run must carry on: a salt, a step's random key, and the time of a step's first try. */
    private Note carriedOn = Note.NONE;

    private boolean leftDoubt;
    private boolean cleared;

    /** Called before the take-over, which must write {@link #carriedOn} too. */
    public synchronized void aboutToReplace(StoredRecord earlier) {
        Note note = Note.of(earlier);
        carriedOn = new Note(
                Note.Kind.RECORD, Standing.IN_DOUBT, List.of(), Progress.NONE, note.salted() || carriedOn.salted());
    }

    /** The same for a step's record. After an operator's free or resume, this try counts as the step's first. */
    public synchronized void aboutToReplaceStep(StoredRecord earlier) {
        Note note = Note.of(earlier);
        Progress firstTry =
                note.standing() == Standing.IN_DOUBT ? note.progress() : Progress.ofFirstTry(earlier.readAt());
        // The other service knows the step by the key of its first try, unless an operator has freed the step.
        String key = FreedKeys.isPlaceholder(earlier) ? carriedOn.randomKey() : note.randomKey();
        carriedOn =
                new Note(Note.Kind.RECORD, Standing.IN_DOUBT, List.of(), firstTry, note.salted()).withRandomKey(key);
    }

    /** Called before the claim of a step with {@code undoFor}. The key counts unless an earlier try has had another. */
    public synchronized void offerRandomKey(String key) {
        carriedOn = carriedOn.withRandomKey(key);
    }

    public synchronized Note carriedOn() {
        return carriedOn;
    }

    public synchronized Progress firstTryOfStep() {
        return carriedOn.progress();
    }

    public synchronized void replaced(StoredRecord earlier, RerunWindow window) {
        leftDoubt |= !FreedKeys.isPlaceholder(earlier) && !window.letsGoOn(earlier);
        effects.addAll(Note.of(earlier).effects());
    }

    /** Whether they had left a doubt, whatever has become of it since. */
    public synchronized boolean leftDoubt() {
        return leftDoubt;
    }

    /** {@code recover} has said that the work was not done. */
    public synchronized void clear() {
        cleared = true;
        effects.clear();
    }

    public synchronized boolean isStillInDoubt() {
        return leftDoubt && !cleared;
    }

    /** The last write of a record that is done or freed. */
    public synchronized Settlement closing(Fate fate, @Nullable Bytes result) {
        return new Settlement(fate, result, fate == Fate.FREED && carriedOn.salted() ? Note.FREED : null);
    }

    /**
     * The note of a record that stays open. It names a few of the effects for an operator.
     *
     * @param urgent what is named before the earlier runs' effects
     */
    public synchronized Note noteOf(Standing standing, List<String> urgent, EffectLog own, Progress progress) {
        List<String> named = Stream.of(
                        urgent.stream(), effects.stream(), own.names().stream().map(Effect.Name::text))
                .flatMap(names -> names)
                .distinct()
                .limit(EffectLog.MAX_NAMES)
                .toList();
        return new Note(Note.Kind.RECORD, standing, named, progress, carriedOn.salted())
                .withRandomKey(carriedOn.randomKey());
    }
}

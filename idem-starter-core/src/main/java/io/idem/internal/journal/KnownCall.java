package io.idem.internal.journal;

import io.idem.IdempotencyRecord.State;
import io.idem.internal.hold.FreedKeys;
import io.idem.internal.key.Audience;
import io.idem.internal.rules.History;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.rules.Standing;
import io.idem.internal.rules.UndoState;
import io.idem.spi.Bytes;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the store has about one call: its record, its mark, or both. A step that was left over has a mark of its own. */
public record KnownCall(
        Bytes id, @Nullable StoredRecord record, @Nullable StoredRecord mark) {

    /** Null if the store has neither. The id of a mark leads nowhere, and nor does that of a lock. */
    public static @Nullable KnownCall read(IdempotencyStore store, Bytes id) {
        StoredRecord record = FreedKeys.findRecord(store, id).orElse(null);
        if (record != null
                && (Note.of(record).isOfTwin() || record.label().operation().equals(Label.INTERNAL))) {
            return null;
        }
        StoredRecord mark = store.find(Note.twin(id))
                .filter(found -> Note.of(found).isOfTwin())
                .orElse(null);
        return record == null && mark == null ? null : new KnownCall(id, record, mark);
    }

    /** The call that a listed record or mark belongs to. */
    public static Bytes idOf(StoredRecord listed) {
        return Note.of(listed).isOfTwin() ? Note.twin(listed.id()) : listed.id();
    }

    /** The one that speaks for the call. */
    public StoredRecord shown() {
        return record != null ? record : Objects.requireNonNull(mark);
    }

    /** The one that says what the finisher is to do, and which steps are to be undone. */
    public StoredRecord planned() {
        return mark != null ? mark : Objects.requireNonNull(record);
    }

    public UndoState undo() {
        return Note.of(mark).progress().undo();
    }

    /** Whether both have the same record and mark, so that no run or operator has taken the call in between. */
    public boolean hasOwnersOf(KnownCall other) {
        return both().map(StoredRecord::owner)
                .toList()
                .equals(other.both().map(StoredRecord::owner).toList());
    }

    /** Redis drops most of the label from a done record. */
    public Label label() {
        return isLeftOver() ? Objects.requireNonNull(mark).label() : shown().label();
    }

    public boolean isStep() {
        return shown().audience().equals(Audience.ITS_CALL);
    }

    /** Whether this is a step that its call has succeeded without. Somebody has to account for its effect. */
    public boolean isLeftOver() {
        return Note.of(mark).kind() == Note.Kind.LEFT_OVER;
    }

    public boolean isHeld() {
        return notes().anyMatch(note -> note.standing() == Standing.HELD);
    }

    public boolean waitsForFinisher() {
        return !shown().isDone() && planned().dueAt() != null;
    }

    /** A done record has the call's result in place of a note, so only its mark can have a history. */
    public History history() {
        return planned().isDone() && mark == null ? History.NONE : History.of(planned());
    }

    public State state(RerunWindow window) {
        if (shown().isDone()) {
            return isLeftOver() ? State.IN_DOUBT : State.DONE;
        }
        if (both().anyMatch(StoredRecord::isRunning)) {
            return State.RUNNING;
        }
        if (isHeld()) {
            return State.HELD;
        }
        return both().allMatch(window::letsGoOn) ? State.UNFINISHED : State.IN_DOUBT;
    }

    /** A run that has taken the record over and died has changed only the mark. */
    public Instant endedAt() {
        return shown().isDone()
                ? shown().leaseUntil()
                : both().map(StoredRecord::leaseUntil).max(Instant::compareTo).orElseThrow();
    }

    public List<String> effects() {
        if (shown().isDone()) {
            return isLeftOver() ? Note.of(mark).effects() : List.of();
        }
        return Stream.of(
                        notes().flatMap(note -> note.effects().stream()),
                        stepKeys().stream().map(name -> "use of the step key '" + name + "'"),
                        undo().pending().stream()
                                .map(each -> "step '" + Label.readable(each.step()) + "' that is to be undone"))
                .flatMap(names -> names)
                .distinct()
                .toList();
    }

    public List<String> stepNames() {
        return notes().flatMap(note -> note.progress().steps().stream())
                .distinct()
                .toList();
    }

    /** The names of the step keys that it has handed out outside its steps. */
    public List<String> stepKeys() {
        return notes().filter(note -> !isStep())
                .flatMap(note -> note.progress().keys().keySet().stream())
                .distinct()
                .toList();
    }

    /** Whether it has begun a step or handed out a step key. It then does not expire while it is open. */
    public boolean hasProgress() {
        return notes().anyMatch(note -> !note.progress().isEmpty());
    }

    public boolean isSalted() {
        return notes().anyMatch(Note::salted);
    }

    public StepRecords steps(IdempotencyStore store) {
        return new StepRecords(store, id, shown().fingerprint());
    }

    public Stream<Note> notes() {
        return both().map(Note::of);
    }

    public Stream<StoredRecord> both() {
        return Stream.concat(Stream.ofNullable(record), Stream.ofNullable(mark));
    }
}

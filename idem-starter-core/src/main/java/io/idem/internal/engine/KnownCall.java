package io.idem.internal.engine;

import io.idem.IdempotencyRecord.State;
import io.idem.internal.key.Identity;
import io.idem.internal.rules.Note;
import io.idem.spi.Bytes;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the store has about one call: its record, its mark, or both. */
record KnownCall(
        Bytes id, @Nullable StoredRecord record, @Nullable StoredRecord mark) {

    /** Null if the store has neither. The id of a mark leads nowhere, and nor does that of a lock. */
    static @Nullable KnownCall read(IdempotencyStore store, Bytes id) {
        StoredRecord record = store.find(id).orElse(null);
        if (record != null
                && (Note.of(record).isMark() || record.label().operation().equals(Label.INTERNAL))) {
            return null;
        }
        StoredRecord mark = store.find(Note.twin(id))
                .filter(found -> Note.of(found).isMark())
                .orElse(null);
        return record == null && mark == null ? null : new KnownCall(id, record, mark);
    }

    /** The call that a listed record or mark belongs to. */
    static Bytes idOf(StoredRecord listed) {
        return Note.of(listed).isMark() ? Note.twin(listed.id()) : listed.id();
    }

    /** The one that speaks for the call. */
    StoredRecord shown() {
        return record != null ? record : Objects.requireNonNull(mark);
    }

    State state() {
        if (shown().isDone()) {
            return State.DONE;
        }
        if (both().anyMatch(StoredRecord::isRunning)) {
            return State.RUNNING;
        }
        return both().allMatch(each -> Note.of(each).resumable()) ? State.UNFINISHED : State.IN_DOUBT;
    }

    /** A run that has taken the record over and died has changed only the mark. */
    Instant endedAt() {
        return shown().isDone()
                ? shown().leaseUntil()
                : both().map(StoredRecord::leaseUntil).max(Instant::compareTo).orElseThrow();
    }

    List<String> effects() {
        return shown().isDone()
                ? List.of()
                : both().flatMap(each -> Note.of(each).effects().stream())
                        .distinct()
                        .toList();
    }

    /** The records of its steps, by name. A step that was named but left nothing has none. */
    Map<String, StoredRecord> steps(IdempotencyStore store) {
        Map<String, StoredRecord> steps = new LinkedHashMap<>();
        both().flatMap(each -> Note.of(each).steps().stream())
                .distinct()
                .forEach(name -> store.find(Identity.stepId(id, shown().fingerprint(), name))
                        .ifPresent(step -> steps.put(name, step)));
        return steps;
    }

    private Stream<StoredRecord> both() {
        return Stream.concat(Stream.ofNullable(record), Stream.ofNullable(mark));
    }
}

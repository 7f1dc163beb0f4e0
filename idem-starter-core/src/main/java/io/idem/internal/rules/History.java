package io.idem.internal.rules;

import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What a note keeps for the person who looks into a call. No decision about a record rests on it.
 *
 * @param entries the tries and the operators' changes, the oldest first
 * @param omitted how many entries after the first have been dropped to keep the note small
 * @param providerKeys by the name of a step or a step key, the key that the other service has been given
 * @param resultTypes by the name of a step, the type of its result
 * @param unsettled the steps that have begun and have not ended well, which may therefore be in doubt
 * @param needingOperator those of the unsettled steps that no retry can settle, for lack of {@code recover} and {@code RERUN}
 */
public record History(
        List<Entry> entries,
        int omitted,
        Map<String, String> providerKeys,
        Map<String, String> resultTypes,
        List<String> unsettled,
        List<String> needingOperator) {

    public static final History NONE = new History(List.of(), 0, Map.of(), Map.of(), List.of(), List.of());

    private static final int MAX_ENTRIES = 20;

    /** The order of the constants is part of the stored format. */
    public enum Kind {
        CLIENTS_TRY,
        FINISHERS_TRY,
        HOLD,
        RESUME,
        FINISH,
        SETTLE,
        FREE,
        /** An operator has freed a step, and this try has sent the step under a new key. */
        STEP_SENT_ANEW;

        public boolean isTry() {
            return this == CLIENTS_TRY || this == FINISHERS_TRY;
        }
    }

    /**
     * One try, or one change by an operator.
     *
     * @param name the operator's or the step's; empty for a try
     * @param detail how a try has failed, the operator's reason, or the step's old key; empty if that is not known
     */
    public record Entry(Kind kind, Instant at, String name, String detail) {

        public Entry {
            name = Label.readable(name);
            detail = Label.readable(detail);
        }
    }

    /** A first try that has had nothing to tell is not stored, since the record's creation stands for it. */
    public static History of(StoredRecord record) {
        History stored = Note.of(record).history();
        return stored.entries.isEmpty() ? stored.plus(new Entry(Kind.CLIENTS_TRY, record.createdAt(), "", "")) : stored;
    }

    public History plus(Entry entry) {
        List<Entry> all = new ArrayList<>(entries);
        all.add(entry);
        boolean isFull = all.size() > MAX_ENTRIES;
        if (isFull) {
            all.remove(1);
        }
        return new History(
                List.copyOf(all), omitted + (isFull ? 1 : 0), providerKeys, resultTypes, unsettled, needingOperator);
    }

    /** What this history knows of one step. */
    public History ofStep(String name) {
        return new History(List.of(), 0, only(name, providerKeys), only(name, resultTypes), List.of(), List.of());
    }

    private static Map<String, String> only(String name, Map<String, String> values) {
        String value = values.get(name);
        return value == null ? Map.of() : Map.of(name, value);
    }
}

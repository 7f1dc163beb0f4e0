package io.idem.internal.operator;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecord.State;
import io.idem.internal.hold.FreedKeys;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.key.Identities;
import io.idem.internal.key.Identity;
import io.idem.internal.observation.OpenRecords;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.store.Refuse;
import io.idem.spi.Bytes;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.OpenSearch;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoredRecord;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Finds calls and steps for an operator. */
public record Calls(ChosenStores stores, Identities identities, RerunWindow window, Repairs repairs)
        implements OpenRecords {

    private static final int MAX_CALLERS = 100;
    private static final int RECORDS_AT_ONCE = 5_000;

    /** Throws an {@link IllegalArgumentException} if the text is no record's id. */
    public Optional<KnownCall> byId(String id) {
        Assert.isTrue(isId(id), "A record id has 64 hexadecimal digits");
        return read(Bytes.of(HexFormat.of().parseHex(id)));
    }

    public static boolean isId(String text) {
        return text.matches("\\p{XDigit}{64}");
    }

    /** The key space is the caller where each caller has keys of its own, and is otherwise empty. */
    public Optional<KnownCall> byKey(String operation, String key, String keySpace) {
        return read(identities.recordId(operation, keySpace, key));
    }

    /** Every caller's call with this key. This reads the whole store. */
    public List<KnownCall> allByKey(String operation, String key) {
        Label wanted = new Label(identities.namespace(), operation, key, "", "");
        Predicate<StoredRecord> hasItsId = record -> Stream.of(
                        "", record.label().caller().replaceFirst("^" + Pattern.quote(identities.inTenant("")), ""))
                .anyMatch(caller -> identities.recordId(operation, caller, key).equals(record.id()));
        return Refuse.ifStoreFails(() -> searchable().findByKey(wanted, hasItsId, 2 * MAX_CALLERS).stream()
                .map(KnownCall::idOf)
                .distinct()
                .flatMap(id -> read(id).stream())
                .limit(MAX_CALLERS)
                .toList());
    }

    /** The open call that the step belongs to. A step's id does not lead back to its call, so the open calls are searched. */
    public Optional<CallsStep> callOf(KnownCall step) {
        if (!step.isStep() || step.isLeftOver() || !(stores.truth() instanceof SearchableStore store)) {
            return Optional.empty();
        }
        // Redis keeps only the caller of a done step.
        Label label = step.label();
        OpenSearch search =
                new OpenSearch(identities.namespace(), "", label.key().isEmpty() ? label.caller() : label.key(), null);
        return Refuse.ifStoreFails(() -> callAmong(store, search, step.shown()));
    }

    /** A step as its call names it. */
    public record CallsStep(KnownCall call, String name) {}

    private Optional<CallsStep> callAmong(SearchableStore store, OpenSearch search, StoredRecord step) {
        List<StoredRecord> some = List.of();
        do {
            some = store.findOldest(
                    search.from(some.isEmpty() ? null : OpenSearch.Place.of(some.get(some.size() - 1))),
                    RECORDS_AT_ONCE);
            for (StoredRecord open : some) {
                Bytes callId = KnownCall.idOf(open);
                for (String name : Note.of(open).progress().steps()) {
                    if (Identity.stepId(callId, open.fingerprint(), name).equals(step.id())) {
                        return read(callId).map(call -> new CallsStep(call, name));
                    }
                }
            }
        } while (some.size() == RECORDS_AT_ONCE);
        return Optional.empty();
    }

    @Override
    public List<Open> listOpen(int limit) {
        Assert.isTrue(limit > 0, "The limit must be 1 or more");
        return Refuse.ifStoreFails(() -> {
            // A call may be listed twice, as its record and as its mark.
            Map<Bytes, StoredRecord> listed = new LinkedHashMap<>();
            searchable()
                    .findInDoubt(identities.namespace(), (int) Math.min(2L * limit, Integer.MAX_VALUE))
                    .forEach(found -> listed.put(found.id(), found));
            return listed.values().stream()
                    .map(KnownCall::idOf)
                    .distinct()
                    .flatMap(id -> Stream.ofNullable(stillOpen(id, listed.get(id), listed.get(Note.twin(id)))))
                    .limit(limit)
                    .map(call -> new Open(view(call), isLeftToFinisher(call)))
                    .toList();
        });
    }

    /** A done record outranks its mark, which a crash just after the commit has left behind. That is closed here. */
    @Nullable
    KnownCall stillOpen(Bytes id, @Nullable StoredRecord record, @Nullable StoredRecord mark) {
        IdempotencyStore store = stores.truth();
        StoredRecord found = record != null ? record : store.find(id).orElse(null);
        StoredRecord own = found == null || FreedKeys.isPlaceholder(found) ? null : found;
        if (own == null && mark == null) {
            return null;
        }
        KnownCall call = new KnownCall(id, own, mark);
        State state = call.state(window);
        if (state == State.DONE && mark != null) {
            repairs.closeMark(store, call);
        }
        return state == State.DONE || state == State.RUNNING ? null : call;
    }

    SearchableStore searchable() {
        if (stores.truth() instanceof SearchableStore store) {
            return store;
        }
        throw new IllegalStateException(
                "The application's IdempotencyStore is no SearchableStore, so it lists nothing");
    }

    private Optional<KnownCall> read(Bytes id) {
        return Refuse.ifStoreFails(() -> Optional.ofNullable(KnownCall.read(stores.truth(), id)));
    }

    /** The call's steps that have a record, by name. */
    public Map<String, KnownCall> stepsOf(KnownCall call) {
        Map<String, KnownCall> steps = new LinkedHashMap<>();
        Refuse.ifStoreFails(() -> call.steps(stores.truth()).read(call.stepNames()))
                .forEach((name, step) -> steps.put(name, new KnownCall(step.id(), step, null)));
        return steps;
    }

    /** Whether the finisher is going to retry the call, and no step would stop that retry. */
    public boolean isLeftToFinisher(KnownCall call) {
        return call.waitsForFinisher() && !isBlockedByStep(call);
    }

    public boolean isBlockedByStep(KnownCall call) {
        return isAnyInDoubt(call, call.history().needingOperator());
    }

    boolean hasStepInDoubt(KnownCall call) {
        return isAnyInDoubt(call, call.history().unsettled());
    }

    /** The history only names the steps that are worth reading, since an operator may have settled those meanwhile. */
    private boolean isAnyInDoubt(KnownCall call, List<String> steps) {
        return Refuse.ifStoreFails(() -> call.steps(stores.truth()).read(steps)).values().stream()
                .anyMatch(step -> step.isInDoubt() && !window.letsGoOn(step));
    }

    IdempotencyRecord view(KnownCall call) {
        return view(call, call.label().operation(), call.label().key());
    }

    /** Redis drops the operation and the key from a done record, so whoever knows them passes them in. */
    IdempotencyRecord view(KnownCall call, String operation, String key) {
        StoredRecord shown = call.shown();
        List<IdempotencyRecord.Step> steps = stepsOf(call).entrySet().stream()
                .map(step -> new IdempotencyRecord.Step(
                        Label.readable(step.getKey()),
                        step.getValue().state(window),
                        step.getValue().id().hex()))
                .toList();
        return new IdempotencyRecord(
                call.id().hex(),
                Label.readable(operation),
                Label.readable(key),
                shown.label().caller(),
                call.state(window),
                shown.label().traceId(),
                shown.createdAt(),
                call.endedAt(),
                shown.expiresAt(),
                call.effects(),
                steps);
    }

    /** Removes the record's copy from the Redis before the table, if there is one. */
    void evict(IdempotencyStore pinned, Bytes id) {
        if (stores.cache() != null) {
            stores.cache().evict(ChosenStores.qualify(id, pinned));
        }
    }
}

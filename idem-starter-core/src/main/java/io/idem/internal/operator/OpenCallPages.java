package io.idem.internal.operator;

import io.idem.IdempotencyRecord.State;
import io.idem.internal.hold.Lifetimes;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.rules.Note;
import io.idem.internal.store.Refuse;
import io.idem.spi.Bytes;
import io.idem.spi.OpenSearch;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Lists the open calls a page at a time, the oldest first. A call stands at the place of its mark, or of its record if it has no mark. */
public record OpenCallPages(Calls calls) {

    private static final int MOST_RECORDS_AT_ONCE = 20_000;

    /** A store cannot apply a filter that needs a call's notes. With such a filter, a page is cut short after this time. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    /**
     * Which of the calls that the search finds are listed. A component that is null lets all calls through.
     *
     * @param state a call also counts as in doubt if one of its steps is
     * @param providerKey a key that one of the call's steps was given
     * @param withSteps whether a step in doubt is listed beside its open call
     */
    public record Filter(
            @Nullable State state,
            @Nullable Boolean waitsForFinisher,
            @Nullable String providerKey,
            boolean withSteps) {}

    /** Some calls, and the place after which the next page begins. That place is null if no call follows. */
    public record Page(List<KnownCall> calls, OpenSearch.@Nullable Place next) {}

    public Page list(OpenSearch search, Filter filter, int limit) {
        return Refuse.ifStoreFails(() -> fill(search, filter, limit));
    }

    private Page fill(OpenSearch search, Filter filter, int limit) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        List<KnownCall> found = new ArrayList<>();
        OpenSearch.Place reached = search.after();
        // Most calls have a record and a mark, and some have a step in doubt too.
        for (int batch = 4 * (limit + 1); ; batch = MOST_RECORDS_AT_ONCE) {
            List<StoredRecord> records = calls.searchable().findOldest(search.from(reached), batch);
            Map<Bytes, StoredRecord> byId = new HashMap<>();
            records.forEach(record -> byId.put(record.id(), record));
            for (StoredRecord record : records) {
                KnownCall call = search.matches(record) ? callAt(record, byId, filter) : null;
                if (call != null && found.size() == limit) {
                    return new Page(found, reached);
                }
                if (call != null) {
                    found.add(call);
                }
                reached = OpenSearch.Place.of(record);
            }
            if (records.size() < batch) {
                return new Page(found, null);
            }
            if (System.nanoTime() - deadline > 0) {
                return new Page(found, reached);
            }
        }
    }

    /** The call that stands at this record's place, if there is one and the filter lets it through. */
    private @Nullable KnownCall callAt(StoredRecord record, Map<Bytes, StoredRecord> nearby, Filter filter) {
        Bytes id = KnownCall.idOf(record);
        Bytes markId = Note.twin(id);
        if (!id.equals(record.id())) {
            // The mark has the history and the due time, which may save reading the record.
            return fitsPlan(new KnownCall(id, null, record), filter)
                    ? ifWanted(calls.stillOpen(id, nearby.get(id), record), filter)
                    : null;
        }
        KnownCall call = nearby.containsKey(markId) || !fitsPlan(new KnownCall(id, record, null), filter)
                ? null
                : ifWanted(calls.stillOpen(id, record, null), filter);
        boolean standsElsewhere = call != null
                && calls.stores()
                        .truth()
                        .find(markId)
                        .filter(mark -> !mark.isDone())
                        .isPresent();
        return standsElsewhere ? null : call;
    }

    private @Nullable KnownCall ifWanted(@Nullable KnownCall call, Filter filter) {
        boolean isWanted = call != null
                && (filter.state() == null
                        || filter.state() == call.state(calls.window())
                        || (filter.state() == State.IN_DOUBT && calls.hasStepInDoubt(call)))
                && (filter.withSteps() || !isStepOfOpenCall(call));
        return isWanted ? call : null;
    }

    private boolean fitsPlan(KnownCall call, Filter filter) {
        return (filter.providerKey() == null || call.history().providerKeys().containsValue(filter.providerKey()))
                && (filter.waitsForFinisher() == null || filter.waitsForFinisher() == calls.isLeftToFinisher(call));
    }

    /** A step has no expiry for just as long as its call is open. Only release 0.2.0 has written open steps with one. */
    private static boolean isStepOfOpenCall(KnownCall call) {
        return call.isStep() && !call.isLeftOver() && Lifetimes.isForever(call.shown());
    }
}

package io.idem.internal.operator;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecord.State;
import io.idem.IdempotencyRecords;
import io.idem.internal.codec.Encryption;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.hold.FreedKeys;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.key.Identities;
import io.idem.internal.observation.OpenRecords;
import io.idem.internal.rules.Arrival;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.rules.Verdict;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.store.Refuse;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.Assert;

/** The operator's view of the records. */
public record Records(
        ChosenStores stores,
        Identities identities,
        StoredValues values,
        Encryption encryption,
        Duration lease,
        Duration retention,
        RerunWindow window)
        implements IdempotencyRecords, OpenRecords {

    private static final Logger log = LoggerFactory.getLogger(Records.class);
    private static final int MAX_CALLERS = 100;

    @Override
    public Optional<IdempotencyRecord> find(String operation, String key, @Nullable String caller) {
        // Redis drops these two from a done record, to save memory.
        Label named = new Label("", operation, key, "", "");
        return Refuse.ifStoreFails(() -> read(identities.recordId(operation, Objects.toString(caller, ""), key))
                .map(call -> view(call, named)));
    }

    @Override
    public List<IdempotencyRecord> findAll(String operation, String key) {
        Label wanted = new Label(identities.namespace(), operation, key, "", "");
        Predicate<StoredRecord> hasItsId = record -> Stream.of(
                        "", record.label().caller().replaceFirst("^" + Pattern.quote(identities.inTenant("")), ""))
                .anyMatch(caller -> identities.recordId(operation, caller, key).equals(record.id()));
        return Refuse.ifStoreFails(() -> searchable().findByKey(wanted, hasItsId, 2 * MAX_CALLERS).stream()
                .map(KnownCall::idOf)
                .distinct()
                .flatMap(id -> read(id).stream())
                .limit(MAX_CALLERS)
                .map(call -> view(call, wanted))
                .toList());
    }

    @Override
    public Optional<IdempotencyRecord> findById(String id) {
        return Refuse.ifStoreFails(() -> read(parse(id)).map(call -> view(call, call.label())));
    }

    @Override
    public List<IdempotencyRecord> listInDoubt(int limit) {
        return listOpen(limit).stream().map(Open::record).toList();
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
                    .map(call ->
                            new Open(view(call, call.label()), call.planned().dueAt() != null))
                    .toList();
        });
    }

    /** A done record outranks its mark, which a crash just after the commit has left behind. That is closed here. */
    private @Nullable KnownCall stillOpen(Bytes id, @Nullable StoredRecord record, @Nullable StoredRecord mark) {
        IdempotencyStore store = stores.truth();
        StoredRecord found = record != null ? record : store.find(id).orElse(null);
        StoredRecord own = found == null || FreedKeys.isPlaceholder(found) ? null : found;
        if (own == null && mark == null) {
            return null;
        }
        KnownCall call = new KnownCall(id, own, mark);
        State state = call.state(window);
        if (state == State.DONE && mark != null) {
            repairs().closeMark(store, call);
        }
        return state == State.DONE || state == State.RUNNING ? null : call;
    }

    @Override
    public boolean hold(IdempotencyRecord record) {
        return change(record, "held", repairs()::hold);
    }

    @Override
    public boolean free(IdempotencyRecord record) {
        return change(record, "freed", repairs()::free);
    }

    @Override
    public boolean resume(IdempotencyRecord record) {
        return change(record, "resumed", repairs()::resume);
    }

    @Override
    public boolean settle(IdempotencyRecord record) {
        return settleWith(record, null);
    }

    @Override
    public boolean settle(IdempotencyRecord record, @Nullable Object result) {
        Bytes encoded = values.encode(record.operation(), result, null);
        Assert.isTrue(encoded != null, "The result cannot be serialized, or is past idem.max-result-size");
        return settleWith(record, encryption.of(parse(record.id())).seal(encoded));
    }

    @Override
    public int forget(String caller) {
        Assert.hasText(caller, "The caller needs a name");
        String name = Label.readable(identities.inTenant(caller));
        // A label may go on with the digest of idem.caller.header, and with the address that a token is bound to.
        Pattern theirs = Pattern.compile(Pattern.quote(name) + "(#\\p{XDigit}{32})?( at [\\p{XDigit}.:%]+)?");
        IdempotencyStore store = stores.pinned();
        AtomicBoolean hadArguments = new AtomicBoolean();
        Predicate<StoredRecord> chosen = record -> {
            boolean erases = theirs.matcher(record.label().caller()).matches()
                    && Arrival.looking(Claim.like(record, record.owner(), lease, retention), window)
                                    .verdictOn(record)
                            != Verdict.WAIT;
            if (erases && repairs().eraseArguments(store, record)) {
                // A store keeps the note as it has read it, so the rest of the record is erased in a second pass.
                hadArguments.set(true);
                return false;
            }
            if (erases) {
                // Before too, so that a record whose copy cannot be removed can still be found the next time.
                evict(store, record.id());
            }
            return erases;
        };
        List<Bytes> erased = Refuse.ifStoreFails(() -> {
            List<Bytes> ids = new ArrayList<>();
            do {
                ids.addAll(searchable().erase(identities.namespace(), name, chosen));
            } while (hadArguments.getAndSet(false));
            ids.forEach(id -> evict(store, id));
            return ids;
        });
        log.info("Records erased for one caller: {}", erased.size());
        return erased.size();
    }

    private boolean settleWith(IdempotencyRecord record, @Nullable Bytes result) {
        return change(record, "settled", (store, call) -> repairs().settle(store, call, result));
    }

    private Repairs repairs() {
        return new Repairs(lease, retention);
    }

    private boolean change(IdempotencyRecord seen, String verb, BiPredicate<IdempotencyStore, KnownCall> write) {
        IdempotencyStore store = stores.pinned();
        boolean changed = Refuse.ifStoreFails(() -> {
            KnownCall call = KnownCall.read(store, parse(seen.id()));
            if (call == null
                    || call.state(window) == State.RUNNING
                    || call.state(window) != seen.state()
                    || !call.endedAt().equals(seen.endedAt())
                    || call.steps(store).read(call.stepNames()).values().stream()
                            .anyMatch(StoredRecord::isRunning)) {
                return false;
            }
            // Before, so that nothing changes while Redis is down; after, because a repeat may have copied it again.
            evict(store, call.id());
            boolean written = write.test(store, call);
            evict(store, call.id());
            return written;
        });
        if (changed) {
            log.info("Record {} was {}", seen.id(), verb);
        }
        return changed;
    }

    private void evict(IdempotencyStore pinned, Bytes id) {
        if (stores.cache() != null) {
            stores.cache().evict(ChosenStores.qualify(id, pinned));
        }
    }

    private SearchableStore searchable() {
        if (stores.truth() instanceof SearchableStore store) {
            return store;
        }
        throw new IllegalStateException(
                "The application's IdempotencyStore is no SearchableStore, so it lists nothing");
    }

    private Optional<KnownCall> read(Bytes id) {
        return Optional.ofNullable(KnownCall.read(stores.truth(), id));
    }

    private static Bytes parse(String id) {
        Assert.isTrue(id.matches("\\p{XDigit}{64}"), "A record id has 64 hexadecimal digits");
        return Bytes.of(HexFormat.of().parseHex(id));
    }

    private IdempotencyRecord view(KnownCall call, Label named) {
        StoredRecord shown = call.shown();
        List<IdempotencyRecord.Step> steps = call.steps(stores.truth()).read(call.stepNames()).entrySet().stream()
                .map(step -> new IdempotencyRecord.Step(
                        Label.readable(step.getKey()),
                        new KnownCall(step.getValue().id(), step.getValue(), null).state(window),
                        step.getValue().id().hex()))
                .toList();
        return new IdempotencyRecord(
                call.id().hex(),
                named.operation(),
                named.key(),
                shown.label().caller(),
                call.state(window),
                shown.label().traceId(),
                shown.createdAt(),
                call.endedAt(),
                shown.expiresAt(),
                call.effects(),
                steps);
    }
}

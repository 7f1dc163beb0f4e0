package io.idem.internal.blocking;

import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecord.State;
import io.idem.IdempotencyRecords;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.key.Identities;
import io.idem.internal.store.ChosenStores;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.Assert;

/** The operator's view of the records. */
public record Records(
        ChosenStores stores, Identities identities, StoredValues values, Duration lease, Duration retention)
        implements IdempotencyRecords {

    private static final Logger log = LoggerFactory.getLogger(Records.class);
    private static final int MAX_CALLERS = 100;

    @Override
    public Optional<IdempotencyRecord> find(String operation, String key, @Nullable String caller) {
        // Redis drops these two from a done record, to save memory.
        return read(identities.recordId(operation, Objects.toString(caller, ""), key))
                .map(record -> view(record, new Label("", operation, key, "", "")));
    }

    @Override
    public List<IdempotencyRecord> findAll(String operation, String key) {
        Label wanted = new Label(identities.namespace(), operation, key, "", "");
        Predicate<StoredRecord> hasItsId = record -> Stream.of(
                        "", record.label().caller())
                .anyMatch(caller -> identities.recordId(operation, caller, key).equals(record.id()));
        return operation.equals(Label.INTERNAL)
                ? List.of()
                : ask(() -> searchable().findByKey(wanted, hasItsId, MAX_CALLERS)).stream()
                        .map(record -> view(record, wanted))
                        .toList();
    }

    @Override
    public Optional<IdempotencyRecord> findById(String id) {
        return read(parse(id)).map(record -> view(record, record.label()));
    }

    @Override
    public List<IdempotencyRecord> listInDoubt(int limit) {
        Assert.isTrue(limit > 0, "The limit must be 1 or more");
        return ask(() -> searchable().findInDoubt(identities.namespace(), limit)).stream()
                .map(record -> view(record, record.label()))
                .toList();
    }

    @Override
    public boolean free(IdempotencyRecord record) {
        return change(record, "freed", (store, claim) -> store.release(claim.id(), claim.owner()));
    }

    @Override
    public boolean settle(IdempotencyRecord record) {
        return settleWith(record, null);
    }

    @Override
    public boolean settle(IdempotencyRecord record, @Nullable Object result) {
        Bytes encoded = values.encode(record.operation(), result);
        Assert.isTrue(encoded != null, "The result cannot be serialized, or is past idem.max-result-size");
        return settleWith(record, encoded);
    }

    private boolean settleWith(IdempotencyRecord record, @Nullable Bytes result) {
        return record.state() == State.IN_DOUBT
                && change(record, "settled", (store, claim) -> store.complete(claim, result));
    }

    private boolean change(IdempotencyRecord seen, String verb, BiPredicate<IdempotencyStore, Claim> write) {
        IdempotencyStore pinned = stores.pinned();
        StoredRecord record = read(parse(seen.id())).orElse(null);
        if (record == null
                || record.isRunning()
                || stateOf(record) != seen.state()
                || !record.leaseUntil().equals(seen.endedAt())) {
            return false;
        }
        Duration left = Duration.between(record.readAt(), record.expiresAt());
        Claim claim = Claim.like(
                record,
                record.isDone() ? record.owner() : UUID.randomUUID(),
                lease,
                left.compareTo(retention) > 0 ? left : retention);
        boolean changed = ask(() -> {
            // Before, so that nothing changes while Redis is down; after, because a repeat may have copied it again.
            evict(pinned, record.id());
            // Taking a record in doubt over fences its owner, and fails if that owner has come back.
            boolean written = (record.isDone() || pinned.takeOver(claim, record.owner())) && write.test(pinned, claim);
            evict(pinned, record.id());
            return written;
        });
        if (changed) {
            log.info("Record {} was {}", record.id().hex(), verb);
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

    private Optional<StoredRecord> read(Bytes id) {
        return ask(() -> stores.truth().find(id))
                .filter(record -> !record.label().operation().equals(Label.INTERNAL));
    }

    private static Bytes parse(String id) {
        Assert.isTrue(id.matches("\\p{XDigit}{64}"), "A record id has 64 hexadecimal digits");
        return Bytes.of(HexFormat.of().parseHex(id));
    }

    private static IdempotencyRecord view(StoredRecord record, Label named) {
        return new IdempotencyRecord(
                record.id().hex(),
                named.operation(),
                named.key(),
                record.label().caller(),
                stateOf(record),
                record.label().traceId(),
                record.createdAt(),
                record.leaseUntil(),
                record.expiresAt());
    }

    private static State stateOf(StoredRecord record) {
        return record.isDone() ? State.DONE : record.isRunning() ? State.RUNNING : State.IN_DOUBT;
    }

    private static <T> T ask(Supplier<T> question) {
        try {
            return question.get();
        } catch (StoreException e) {
            throw new StoreUnavailable(e);
        }
    }
}

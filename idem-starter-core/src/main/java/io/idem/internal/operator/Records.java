package io.idem.internal.operator;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.key.SignedIn;
import io.idem.internal.observation.OpenRecords;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The operator's view of the records, for the application's own code.
 *
 * @param author null for whoever is signed in on the thread
 */
public record Records(
        Calls calls, Changes changes, @Nullable Author author) implements IdempotencyRecords {

    public Records(Changes changes) {
        this(changes.calls(), changes, null);
    }

    @Override
    public IdempotencyRecords by(String operator, String reason) {
        return new Records(calls, changes, new Author(operator, reason));
    }

    @Override
    public Optional<IdempotencyRecord> find(String operation, String key, @Nullable String caller) {
        return calls.byKey(operation, key, Objects.toString(caller, "")).map(call -> calls.view(call, operation, key));
    }

    @Override
    public List<IdempotencyRecord> findAll(String operation, String key) {
        return calls.allByKey(operation, key).stream()
                .map(call -> calls.view(call, operation, key))
                .toList();
    }

    @Override
    public Optional<IdempotencyRecord> findById(String id) {
        return calls.byId(id).map(calls::view);
    }

    @Override
    public List<IdempotencyRecord> listInDoubt(int limit) {
        return calls.listOpen(limit).stream().map(OpenRecords.Open::record).toList();
    }

    @Override
    public boolean hold(IdempotencyRecord record) {
        return make(record, Action.HOLD);
    }

    @Override
    public boolean free(IdempotencyRecord record) {
        return make(record, Action.FREE);
    }

    @Override
    public boolean resume(IdempotencyRecord record) {
        return make(record, Action.RESUME);
    }

    @Override
    public boolean finish(IdempotencyRecord record) {
        return make(record, Action.FINISH);
    }

    @Override
    public boolean settle(IdempotencyRecord record) {
        return make(record, Action.SETTLE);
    }

    @Override
    public boolean settle(IdempotencyRecord record, @Nullable Object result) {
        return ifUnchanged(record)
                .filter(call -> changes.settle(call, result, currentAuthor()))
                .isPresent();
    }

    @Override
    public int forget(String caller) {
        return new Erasure(calls).forget(caller);
    }

    private boolean make(IdempotencyRecord record, Action action) {
        return ifUnchanged(record)
                .filter(call -> changes.make(call, action, currentAuthor()))
                .isPresent();
    }

    private Optional<KnownCall> ifUnchanged(IdempotencyRecord seen) {
        return calls.byId(seen.id())
                .filter(call -> call.state(calls.window()) == seen.state()
                        && call.endedAt().equals(seen.endedAt()));
    }

    private Author currentAuthor() {
        return author != null ? author : new Author(SignedIn.currentName(), "");
    }
}

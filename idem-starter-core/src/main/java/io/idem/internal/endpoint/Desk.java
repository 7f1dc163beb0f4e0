package io.idem.internal.endpoint;

import io.idem.internal.catalog.Catalog;
import io.idem.internal.catalog.Counts;
import io.idem.internal.catalog.GuardedOperation;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.operator.Action;
import io.idem.internal.operator.Author;
import io.idem.internal.operator.Calls;
import io.idem.internal.operator.Changes;
import io.idem.internal.operator.Outlook;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Does what the endpoint is asked, over HTTP or JMX. A method that will not do it throws a {@link Rejection}. */
public final class Desk {

    /**
     * An operator's change, as it was sent. It has {@code version} or {@code endedAt} as the operator has seen it, so that a
     * call which has moved on since is left alone.
     */
    record Change(
            @Nullable String action,
            @Nullable String version,
            @Nullable String endedAt,
            @Nullable String result,
            @Nullable String reason) {}

    final Searches searches;

    private final Calls calls;
    private final Changes changes;
    private final CallViews views;
    private final Catalog catalog;
    private final Counts counts;

    public Desk(Changes changes, Catalog catalog, Counts counts) {
        this.calls = changes.calls();
        this.changes = changes;
        this.views = new CallViews(calls, changes);
        this.searches = new Searches(calls, views);
        this.catalog = catalog;
        this.counts = counts;
    }

    Map<String, Object> call(String id) {
        return views.details(find(id));
    }

    Map<String, Object> storedData(String id, String operator) {
        return new StoredData(calls, changes.encryption(), changes.reporter()).show(find(id), operator);
    }

    Map<String, Object> operations() {
        return Map.of(
                "operations",
                catalog.with(counts.operations()).stream().map(this::operation).toList());
    }

    private Map<String, Object> operation(GuardedOperation operation) {
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("name", operation.name());
        shown.put("method", operation.method());
        shown.put("keySource", operation.keySource());
        shown.put("promise", operation.promise().word());
        shown.put("because", operation.promise().reason);
        shown.put("finishAfter", operation.finishAfter());
        shown.put("counts", counts.of(operation.name()));
        return shown;
    }

    Map<String, Object> change(String id, Change change, String operator) {
        Action action = Rejection.constantIn(List.of(Action.values()), "action", change.action());
        if (action == null || (change.version() == null && change.endedAt() == null)) {
            throw Rejection.invalid(
                    "A change needs an action, and the version or the endedAt of the record as you have seen it.");
        }
        if (change.result() != null && action != Action.SETTLE) {
            throw Rejection.invalid("Only the action settle takes a result.");
        }
        KnownCall call = read(id).orElseThrow(() -> movedOn(id));
        if (!isAsSeen(call, change)) {
            throw movedOn(id);
        }
        String objection = changes.isRunning(call) ? Outlook.RUNNING.text : action.objectionFor(call);
        if (objection != null) {
            throw new Rejection(400, "not-possible", objection, views.details(call));
        }
        if (!make(call, action, change.result(), new Author(operator, Objects.toString(change.reason(), "")))) {
            throw movedOn(id);
        }
        return Map.of("id", call.id().hex(), "action", action.name());
    }

    private boolean isAsSeen(KnownCall call, Change change) {
        return (change.version() == null || change.version().equals(views.versionOf(call)))
                && (change.endedAt() == null
                        || change.endedAt().equals(call.endedAt().toString()));
    }

    private boolean make(KnownCall call, Action action, @Nullable String result, Author author) {
        if (result == null && action == Action.SETTLE && Changes.needsResultToSettle(call)) {
            throw Rejection.invalid("The step is done already. To replace its result, send a result.");
        }
        try {
            return result == null
                    ? changes.make(call, action, author)
                    : changes.settle(call, new StoredValues.Written(result), author);
        } catch (IllegalArgumentException e) {
            throw new Rejection(
                    400, "result-incomplete", String.valueOf(e.getMessage()).strip(), null);
        }
    }

    private Rejection movedOn(String id) {
        Map<String, Object> now = read(id).map(views::details).orElse(null);
        return new Rejection(
                400,
                "moved-on",
                "Nothing was changed, because the record "
                        + (now == null ? "is gone." : "has moved on since you read it. Look at its new state."),
                now);
    }

    private KnownCall find(String id) {
        return read(id).orElseThrow(() ->
                Rejection.notFound("No record has this id. It may have been freed or undone, or it has expired."));
    }

    private Optional<KnownCall> read(String id) {
        if (!Calls.isId(id)) {
            throw Rejection.invalid("A record id has 64 hexadecimal digits.");
        }
        return calls.byId(id);
    }
}

package io.idem.internal.observation;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import io.idem.internal.codec.StoredValues;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.lang.Nullable;

/**
 * {@code /actuator/idempotency}. It shows what {@link IdempotencyRecord} has, which is never a stored body. Optional
 * parameters have Spring's own {@code Nullable}, the one that both generations of Spring Boot read.
 */
@Endpoint(id = "idempotency", defaultAccess = Access.READ_ONLY)
public final class IdempotencyEndpoint {

    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;

    public enum Action {
        /** No retry runs, not even the finisher's, until one of the other actions follows. */
        HOLD,

        /** It took no effect: the next repeat runs. */
        FREE,
        /** Only its steps stand: the next repeat goes on after them. */
        RESUME,
        /** It took effect: repeats never run. */
        SETTLE
    }

    private final IdempotencyRecords records;

    public IdempotencyEndpoint(IdempotencyRecords records) {
        this.records = records;
    }

    /** With an operation and a key, the given caller's record or every caller's; without, those in doubt. */
    @ReadOperation
    public Map<String, List<Map<String, Object>>> search(
            @Nullable String operation, @Nullable String key, @Nullable String caller, @Nullable Integer limit) {
        if ((operation == null) != (key == null) || (caller != null && key == null)) {
            throw invalid("Give operation and key together, and caller only with them");
        }
        if (limit != null && (limit < 1 || limit > MAX_LIMIT)) {
            throw invalid("The limit must be between 1 and " + MAX_LIMIT);
        }
        List<IdempotencyRecord> found = operation != null && key != null
                ? byKey(operation, key, caller)
                : records.listInDoubt(limit == null ? DEFAULT_LIMIT : limit);
        return Map.of("records", found.stream().map(IdempotencyEndpoint::show).toList());
    }

    @ReadOperation
    public @Nullable Map<String, Object> record(@Selector String id) {
        IdempotencyRecord record = find(id);
        return record == null ? null : show(record);
    }

    /** Takes the {@code endedAt} that the operator saw, so that a record which has run again since is left alone. */
    @WriteOperation
    public Map<String, String> change(@Selector String id, Action action, String endedAt, @Nullable String result) {
        IdempotencyRecord record = find(id);
        if (record == null || !record.endedAt().toString().equals(endedAt)) {
            throw invalid("The record is gone, or its endedAt has changed. Read it again.");
        }
        boolean changed =
                switch (action) {
                    case HOLD -> records.hold(record);
                    case FREE -> records.free(record);
                    case RESUME -> records.resume(record);
                    case SETTLE ->
                        result == null
                                ? records.settle(record)
                                : records.settle(record, new StoredValues.Written(result));
                };
        if (!changed) {
            throw invalid(
                    "A done record can only be freed, a running one cannot be changed, a step cannot be held, and a call that is being undone cannot be resumed");
        }
        return Map.of("id", record.id(), "action", action.name());
    }

    private List<IdempotencyRecord> byKey(String operation, String key, @Nullable String caller) {
        return caller == null
                ? records.findAll(operation, key)
                : records
                        .find(operation, key, caller)
                        // A business key's record has its caller beside its id, not in it.
                        .or(() -> records.find(operation, key, null)
                                .filter(found -> found.caller().equals(caller)))
                        .stream()
                        .toList();
    }

    private @Nullable IdempotencyRecord find(String id) {
        try {
            return records.findById(id).orElse(null);
        } catch (IllegalArgumentException e) {
            throw invalid(String.valueOf(e.getMessage()));
        }
    }

    /** As text, so that the answer does not depend on the application's JSON settings. */
    private static Map<String, Object> show(IdempotencyRecord record) {
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("id", record.id());
        shown.put("operation", record.operation());
        shown.put("key", record.key());
        shown.put("caller", record.caller());
        shown.put("state", record.state().name());
        shown.put("traceId", record.traceId());
        shown.put("createdAt", record.createdAt().toString());
        shown.put("endedAt", record.endedAt().toString());
        shown.put("expiresAt", record.expiresAt().toString());
        shown.put("effects", record.effects());
        shown.put(
                "steps",
                record.steps().stream()
                        .map(step -> Map.of(
                                "name", step.name(), "state", step.state().name(), "id", step.id()))
                        .toList());
        return shown;
    }

    private static InvalidEndpointRequestException invalid(String reason) {
        return new InvalidEndpointRequestException(reason, reason);
    }
}

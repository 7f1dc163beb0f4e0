package io.idem.internal.endpoint;

import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.jmx.annotation.EndpointJmxExtension;
import org.springframework.lang.Nullable;

/** The endpoint over JMX, whose own access control decides who may use it. */
@EndpointJmxExtension(endpoint = IdempotencyEndpoint.class)
public final class JmxOperations {

    private final Desk desk;

    public JmxOperations(Desk desk) {
        this.desk = desk;
    }

    @ReadOperation
    public Map<String, Object> search(
            @Nullable String operation, @Nullable String key, @Nullable String caller, @Nullable Integer limit) {
        return answer(() -> desk.searches.search(
                key,
                caller,
                new Searches.Open(operation, null, null, null, null, null, null, Objects.toString(limit, null))));
    }

    @ReadOperation
    public Map<String, Object> record(@Selector String id) {
        return answer(() -> desk.call(id));
    }

    @WriteOperation
    public Map<String, Object> change(@Selector String id, String action, String endedAt, @Nullable String result) {
        return answer(() -> desk.change(id, new Desk.Change(action, null, endedAt, result, null), "JMX"));
    }

    private static Map<String, Object> answer(Supplier<Map<String, Object>> work) {
        try {
            return work.get();
        } catch (Rejection e) {
            String reason = String.valueOf(e.getMessage());
            throw new InvalidEndpointRequestException(reason, reason);
        }
    }
}

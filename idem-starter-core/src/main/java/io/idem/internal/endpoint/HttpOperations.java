package io.idem.internal.endpoint;

import io.idem.IdempotencyException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.core.io.Resource;
import org.springframework.http.MediaTypeFactory;
import org.springframework.lang.Nullable;
import org.springframework.util.MimeType;

/**
 * The endpoint over HTTP. Every operation begins with the role check. Optional parameters have Spring's own
 * {@code Nullable}, the one that both generations of Spring Boot read.
 */
@EndpointWebExtension(endpoint = IdempotencyEndpoint.class)
public final class HttpOperations {

    private final Desk desk;
    private final OperatorAccess access;
    private final boolean mayChange;
    private final CsrfTokens csrf;
    private final ConsoleFiles console;

    /** @param mayChange whether the endpoint's access is unrestricted */
    public HttpOperations(Desk desk, OperatorAccess access, boolean mayChange, CsrfTokens csrf, ConsoleFiles console) {
        this.desk = desk;
        this.access = access;
        this.mayChange = mayChange;
        this.csrf = csrf;
        this.console = console;
    }

    @ReadOperation
    public WebEndpointResponse<Object> search(
            SecurityContext request,
            @Nullable String operation,
            @Nullable String key,
            @Nullable String caller,
            @Nullable String search,
            @Nullable String providerKey,
            @Nullable String state,
            @Nullable String waitsFor,
            @Nullable String withSteps,
            @Nullable String after,
            @Nullable String limit) {
        Searches.Open open =
                new Searches.Open(operation, search, providerKey, state, waitsFor, withSteps, after, limit);
        return answer(request, operator -> json(desk.searches.search(key, caller, open)));
    }

    /** An endpoint's paths can have only variables, so this also serves the few fixed names. */
    @ReadOperation
    public WebEndpointResponse<Object> record(SecurityContext request, @Selector String id) {
        return answer(request, operator -> switch (id) {
            case "operations" -> json(desk.operations());
            case "session" ->
                new WebEndpointResponse<>(csrf.addTo(Map.of("operator", operator, "mayChange", mayChange)));
            default -> id.startsWith("console") ? consoleFile(id) : json(desk.call(id));
        });
    }

    @ReadOperation
    public WebEndpointResponse<Object> part(SecurityContext request, @Selector String id, @Selector String part) {
        return answer(request, operator -> {
            if (!part.equals("stored")) {
                throw Rejection.notFound("Under a record's id there is only /stored.");
            }
            return json(desk.storedData(id, operator));
        });
    }

    /** Spring Boot takes this only with a JSON content type, which no form on another site can send. */
    @WriteOperation
    public WebEndpointResponse<Object> change(
            SecurityContext request,
            @Selector String id,
            @Nullable String action,
            @Nullable String version,
            @Nullable String endedAt,
            @Nullable String result,
            @Nullable String reason) {
        Desk.Change change = new Desk.Change(action, version, endedAt, result, reason);
        return answer(request, operator -> json(desk.change(id, change, operator)));
    }

    private WebEndpointResponse<Object> consoleFile(String name) {
        Resource file = console.find(name)
                .orElseThrow(() -> Rejection.notFound(
                        "There is no such page. The console needs the dependency io.idem:idem-console."));
        MimeType type = MediaTypeFactory.getMediaType(file).orElseThrow();
        return new WebEndpointResponse<>(
                file, WebEndpointResponse.STATUS_OK, new MimeType(type, StandardCharsets.UTF_8));
    }

    private WebEndpointResponse<Object> answer(
            SecurityContext request, Function<String, WebEndpointResponse<Object>> forOperator) {
        try {
            return forOperator.apply(access.admit(request));
        } catch (Rejection e) {
            return refusal(e);
        } catch (IdempotencyException e) {
            return refusal(new Rejection(
                    e.status(),
                    e.code(),
                    e instanceof IdempotencyException.StoreUnavailable
                            ? "The store does not answer. If you have sent a change, read the record again to see whether the change was made."
                            : String.valueOf(e.getMessage()),
                    null));
        }
    }

    private static WebEndpointResponse<Object> refusal(Rejection rejection) {
        Map<String, Object> body = new LinkedHashMap<>();
        body.put("status", rejection.status);
        body.put("code", rejection.code);
        body.put("detail", String.valueOf(rejection.getMessage()));
        if (rejection.record != null) {
            body.put("record", rejection.record);
        }
        return new WebEndpointResponse<>(OperationResponseBody.of(body), rejection.status);
    }

    /** The actuator writes such a body with a mapper of its own, so the application's JSON settings cannot change it. */
    private static WebEndpointResponse<Object> json(Map<String, Object> body) {
        return new WebEndpointResponse<>(OperationResponseBody.of(body));
    }
}

package io.idem.internal.http;

import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall.Terms;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.IntegerSchema;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.ObjectSchema;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.parameters.HeaderParameter;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.responses.ApiResponses;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.customizers.GlobalOpenApiCustomizer;
import org.springdoc.core.customizers.GlobalOperationCustomizer;
import org.springframework.web.method.HandlerMethod;

/** Shows the key's header and the refusals on guarded operations, for springdoc. */
public record OpenApiDescription(HandlerTerms handlers, GuardedRoutes routes, String tokenPath)
        implements GlobalOperationCustomizer, GlobalOpenApiCustomizer {

    private static final String MARK = "x-idempotent";
    private static final String PROBLEM = "application/problem+json";

    @Override
    public Operation customize(Operation operation, HandlerMethod handler) {
        Guard guard = handlers.guardOf(handler);
        if (guard != null && !guard.byRule) {
            describe(operation, handlers.ofAnnotated(guard), guard);
        }
        return operation;
    }

    /**
     * Describes the operations that a rule guards. Rules match by path and method, and only this hook is given both.
     */
    @Override
    public void customise(OpenAPI api) {
        if (api.getPaths() == null) {
            return;
        }
        api.getPaths()
                .forEach((path, item) -> item.readOperationsMap()
                        .forEach((method, operation) -> Optional.ofNullable(
                                        routes.termsOfRule(new Route(method.name(), path)))
                                .ifPresent(terms -> describe(operation, terms, null))));
    }

    private void describe(Operation operation, Terms terms, @Nullable Guard guard) {
        if (operation.getExtensions() != null && operation.getExtensions().containsKey(MARK)) {
            return;
        }
        operation.addExtension(MARK, true);
        boolean token = guard != null && guard.takesToken();
        boolean declared = operation.getParameters() != null
                && operation.getParameters().stream()
                        .anyMatch(own -> terms.header().equalsIgnoreCase(own.getName()));
        if ((guard == null || guard.takesClientKey()) && !declared) {
            String what = (guard != null && token)
                    ? "A one-time token from POST " + tokenPath + "/" + guard.annotation.name()
                    : "A UUID for this request";
            operation.addParametersItem(new HeaderParameter()
                    .name(terms.header())
                    .required(terms.required())
                    .description(what + ". Send the same one with every retry, and the first answer is replayed.")
                    .schema(new StringSchema().minLength(1).maxLength(255)));
        }
        boolean locks = guard != null && !guard.annotation.lock().isBlank();
        refusal(operation, 400, "key-missing, key-invalid, " + (token ? "token-invalid" : "caller-unknown"));
        refusal(
                operation,
                409,
                (locks ? "in-flight, resource-busy" : "in-flight")
                        + " (retry after Retry-After); outcome-unknown, result-not-kept, caller-changed");
        refusal(operation, 413, "request-too-large");
        refusal(operation, 422, "key-reused");
        refusal(operation, 503, "store-unavailable (retry after Retry-After)");
    }

    /** Adds to what the application says about the status. */
    private static void refusal(Operation operation, int status, String codes) {
        if (operation.getResponses() == null) {
            operation.setResponses(new ApiResponses());
        }
        ApiResponse own = operation.getResponses().getOrDefault(String.valueOf(status), new ApiResponse());
        // The content is copied, because springdoc shares the responses of a controller advice between operations.
        Content content = new Content();
        if (own.getContent() != null) {
            content.putAll(own.getContent());
        }
        content.putIfAbsent(PROBLEM, new MediaType().schema(problem()));
        String before = own.getDescription() == null ? "" : own.getDescription() + "\n\n";
        ApiResponse response = new ApiResponse()
                .description(before + "Refused, with `code`: " + codes)
                .headers(own.getHeaders())
                .content(content);
        operation.getResponses().addApiResponse(String.valueOf(status), response);
    }

    private static Schema<?> problem() {
        ObjectSchema problem = new ObjectSchema();
        problem.addProperty("type", new StringSchema());
        problem.addProperty("title", new StringSchema());
        problem.addProperty("status", new IntegerSchema());
        problem.addProperty("code", new StringSchema());
        problem.addProperty("detail", new StringSchema());
        return problem;
    }
}

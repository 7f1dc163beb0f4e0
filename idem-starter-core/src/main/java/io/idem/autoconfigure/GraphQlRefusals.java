package io.idem.autoconfigure;

import graphql.ErrorClassification;
import graphql.GraphQLError;
import graphql.GraphqlErrorBuilder;
import graphql.schema.DataFetchingEnvironment;
import io.idem.IdempotencyException;
import io.idem.internal.config.RefusalTexts;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.MessageSource;
import org.springframework.graphql.execution.DataFetcherExceptionResolverAdapter;

/** Gives a GraphQL client a refusal's code. The application's own resolvers come first. */
final class GraphQlRefusals extends DataFetcherExceptionResolverAdapter {

    private final MessageSource messages;

    GraphQlRefusals(ApplicationContext context) {
        this.messages = context;
    }

    @Override
    protected @Nullable GraphQLError resolveToSingleError(Throwable failure, DataFetchingEnvironment field) {
        IdempotencyException refusal = IdempotencyException.in(failure).orElse(null);
        if (refusal == null) {
            return null;
        }
        Map<String, Object> extensions = new LinkedHashMap<>(Map.of("code", refusal.code()));
        RefusalTexts.secondsToWait(refusal).ifPresent(seconds -> extensions.put("retryAfter", seconds));
        return GraphqlErrorBuilder.newError(field)
                .message(
                        "%s",
                        RefusalTexts.of(
                                refusal, messages, Objects.requireNonNullElse(field.getLocale(), Locale.ENGLISH)))
                .errorType(ErrorClassification.errorClassification("REFUSED"))
                .extensions(extensions)
                .build();
    }
}

package io.idem.internal.http;

import io.idem.internal.aop.Signature;
import io.idem.internal.codec.Futures;
import io.idem.internal.codec.StoredValues;
import io.idem.spi.Bytes;
import java.lang.reflect.Type;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpEntity;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.method.HandlerMethod;

/** Reads the status from a handler's return value, and stores the value itself where a response is not enough. */
public record HandlerValues(
        StoredValues values, String operation, @Nullable HandlerMethod handler, Signature signature) {

    /** Returns the status that the value or the handler declares, or else the current status. */
    public int statusOf(@Nullable Object value, int current) {
        if (value instanceof ResponseEntity<?> entity) {
            return entity.getStatusCode().value();
        }
        if (value instanceof ProblemDetail problem) {
            return problem.getStatus();
        }
        if (value instanceof ErrorResponse error) {
            return error.getStatusCode().value();
        }

        if (handler == null) {
            return current;
        }
        ResponseStatus declared = handler.getMethodAnnotation(ResponseStatus.class);
        if (declared == null) {
            declared = AnnotatedElementUtils.findMergedAnnotation(handler.getBeanType(), ResponseStatus.class);
        }
        return declared != null ? declared.code().value() : current;
    }

    /** Returns null if the value cannot be stored. */
    @Nullable
    public Bytes encode(@Nullable Object value) {
        Type type = signature.valueType();
        return value instanceof HttpEntity<?> entity
                ? values.encode(operation, entity.getBody(), Futures.firstArgument(type))
                : values.encode(operation, value, type);
    }

    /**
     * Encodes a value that has arrived after the end of its request, too late to be rendered. Returns null unless the
     * value holds all that the response would have held.
     */
    @Nullable
    Bytes encodeUnrendered(@Nullable Object value) {
        if (value instanceof ResponseEntity<?> entity) {
            Head head = Head.empty(entity.getStatusCode().value());
            entity.getHeaders().forEach(head.headers()::put);
            Bytes body = entity.getBody() != null
                            && Futures.isReactive(entity.getBody().getClass())
                    ? null
                    : encode(entity);
            return body == null
                    ? null
                    : StoredResponse.of(head, Head.empty(0), Closing.NONE, "", body, new byte[0])
                            .toBytes(StoredResponse.UNRENDERED);
        }
        return handler != null && !signature.returnsNothing() && signature.has(ResponseBody.class.getName())
                ? encode(value)
                : null;
    }

    public @Nullable Object decode(Bytes result, Head head) {
        Type type = signature.valueType();
        Object value =
                HttpEntity.class.isAssignableFrom(ResolvableType.forType(type).toClass())
                        ? ResponseEntity.status(head.status())
                                .headers(headers -> head.headers().forEach(headers::addAll))
                                .body(values.decode(operation, result, Futures.firstArgument(type)))
                        : values.decode(operation, result, type == void.class ? Void.class : type);
        return signature.returnsFuture() ? CompletableFuture.completedFuture(value) : value;
    }
}

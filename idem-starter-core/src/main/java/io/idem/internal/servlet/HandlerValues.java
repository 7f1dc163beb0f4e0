package io.idem.internal.servlet;

import io.idem.internal.aop.Signature;
import io.idem.internal.codec.Futures;
import io.idem.internal.codec.StoredValues;
import io.idem.spi.Bytes;
import java.lang.reflect.Type;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.WebAsyncTask;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/** What a handler's return value says before it is rendered, and that value as bytes where a response is not enough. */
record HandlerValues(StoredValues values, String operation, HandlerMethod handler, Signature signature) {

    static boolean isAsynchronous(@Nullable Object value) {
        Object body = value instanceof HttpEntity<?> entity ? entity.getBody() : value;
        return value instanceof Callable
                || value instanceof WebAsyncTask
                || value instanceof DeferredResult
                || value instanceof CompletionStage
                || body instanceof StreamingResponseBody
                || body instanceof ResponseBodyEmitter;
    }

    /** @param current the response's status so far */
    int statusOf(@Nullable Object value, int current) {
        if (value instanceof ResponseEntity<?> entity) {
            return entity.getStatusCode().value();
        }
        if (value instanceof ProblemDetail problem) {
            return problem.getStatus();
        }
        if (value instanceof ErrorResponse error) {
            return error.getStatusCode().value();
        }
        if (value instanceof ModelAndView view && view.getStatus() != null) {
            return view.getStatus().value();
        }
        ResponseStatus declared = handler.getMethodAnnotation(ResponseStatus.class);
        if (declared == null) {
            declared = AnnotatedElementUtils.findMergedAnnotation(handler.getBeanType(), ResponseStatus.class);
        }
        return declared != null ? declared.code().value() : current;
    }

    /** Null if the value cannot be kept. */
    @Nullable
    Bytes encode(@Nullable Object value) {
        Type type = signature.valueType();
        return value instanceof HttpEntity<?> entity
                ? values.encode(operation, entity.getBody(), Futures.firstArgument(type))
                : values.encode(operation, value, type);
    }

    @Nullable
    Object decode(Bytes result, int status) {
        Type type = signature.valueType();
        Object value = HttpEntity.class.isAssignableFrom(
                        ResolvableType.forType(type).toClass())
                ? new ResponseEntity<>(
                        values.decode(operation, result, Futures.firstArgument(type)), HttpStatusCode.valueOf(status))
                : values.decode(operation, result, type == void.class ? Void.class : type);
        return signature.returnsFuture() ? CompletableFuture.completedFuture(value) : value;
    }
}

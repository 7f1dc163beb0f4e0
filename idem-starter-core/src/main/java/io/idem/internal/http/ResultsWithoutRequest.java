package io.idem.internal.http;

import io.idem.internal.rules.Ending;
import io.idem.internal.work.CaptureContext;
import io.idem.internal.work.Captured;
import io.idem.internal.work.Results;
import io.idem.spi.Bytes;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpEntity;
import org.springframework.http.ResponseEntity;

/**
 * The result of a handler that the finisher has called. There is no response to render into, so the handler's value is
 * stored. Spring renders that value for the client's late retry, as it would have for the first request.
 */
record ResultsWithoutRequest(HandlerValues values, ApplicationContext application) implements Results {

    @Override
    public Capture capture(CaptureContext context, Predicate<@Nullable Object> reportsFailure) {
        return new Capture() {
            @Override
            public Ending judge(@Nullable Object value) {
                return reportsFailure.test(value) ? Ending.REPORTED : Ending.ofStatus(values.statusOf(value, 200));
            }

            @Override
            public Captured returned(@Nullable Object value, Ending ending, boolean now) {
                boolean isKept = ending.isAnswer() && (context.encryptsItsResult() || !isNoStore(value));
                return Captured.of(ending, isKept ? encode(value) : null).withStatus(values.statusOf(value, 200));
            }

            @Override
            public Captured threw(Throwable failure) {
                return Captured.failure(failure)
                        .withStatus(ExceptionHandlers.in(application).expectedStatus(values.handler(), failure));
            }

            @Override
            public @Nullable Object handOver(@Nullable Object value) {
                return null;
            }
        };
    }

    private @Nullable Bytes encode(@Nullable Object value) {
        return value instanceof ResponseEntity<?> ? values.encodeUnrendered(value) : values.encode(value);
    }

    private static boolean isNoStore(@Nullable Object value) {
        return value instanceof HttpEntity<?> entity
                && Objects.toString(entity.getHeaders().getCacheControl(), "")
                        .toLowerCase(Locale.ROOT)
                        .contains("no-store");
    }

    /** Nobody waits for the finisher's answer. */
    @Override
    public @Nullable Object replay(@Nullable Bytes result) {
        return null;
    }
}

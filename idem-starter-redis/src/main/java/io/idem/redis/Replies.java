package io.idem.redis;

import io.idem.internal.rules.TypeNames;
import io.idem.spi.StoreException;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Waits for a client's reply, and reads its failures. Clients are known by name, so that each is optional. */
final class Replies {

    /** Redisson adds the command and its arguments after this. */
    private static final String REDISSONS_DETAILS = ". channel: ";

    private Replies() {}

    static <T> T await(Future<T> reply, Duration timeout) {
        try {
            return reply.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw failure(Objects.requireNonNullElse(e.getCause(), e));
        } catch (TimeoutException | CancellationException | InterruptedException e) {
            // This keeps the client from sending it again after a reconnect. What was sent already may still run.
            reply.cancel(true);
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw StoreException.unanswered("Redis did not answer within " + timeout.toMillis() + " ms", e);
        }
    }

    static StoreException failure(Throwable cause) {
        if (cause instanceof StoreException known) {
            return known;
        }
        String refusal = refusalIn(cause);
        // Without the client's exception, which may quote a result.
        return refusal != null
                ? StoreException.notApplied("Redis refuses idem: " + refusal, new Refusal(refusal))
                : StoreException.unanswered("The connection to Redis broke", new IOException(firstWordsOf(cause)));
    }

    /** The server's own words, if it has answered with an error. */
    static @Nullable String refusalIn(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(16)
                .flatMap(cause -> Stream.ofNullable(wordsOf(cause)))
                .findFirst()
                .orElse(null);
    }

    static boolean isRefusal(Throwable failure, String codes) {
        String words = refusalIn(failure);
        return words != null && words.matches("(?s)(" + codes + ")\\b.*");
    }

    private static @Nullable String wordsOf(Throwable cause) {
        String message = String.valueOf(cause.getMessage());
        if (cause instanceof Refusal
                || TypeNames.isA(cause, "io.lettuce.core.RedisCommandExecutionException")
                || TypeNames.isA(cause, "redis.clients.jedis.exceptions.JedisDataException")) {
            return message;
        }
        boolean answered = TypeNames.isA(cause, "org.redisson.client.RedisException")
                && !cause.getClass().getSimpleName().matches(".*(Timeout|Connection).*");
        int end = message.indexOf(REDISSONS_DETAILS);
        return !answered || end < 0
                ? null
                : (TypeNames.isA(cause, "org.redisson.client.RedisOutOfMemoryException") ? "OOM " : "")
                        + message.substring(0, end);
    }

    private static String firstWordsOf(Throwable failure) {
        return NestedExceptionUtils.getMostSpecificCause(failure).toString().split("(?i)command: |data: ", 2)[0];
    }

    private static final class Refusal extends Exception {

        private static final long serialVersionUID = 1;

        Refusal(String words) {
            super(words, null, false, false);
        }
    }
}

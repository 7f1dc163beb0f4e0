package io.idem.redis;

import io.idem.spi.StoreException;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisNoScriptException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** Sends commands under idem's own time-out, which leaves the application's other uses of Redis alone. */
record Commands(Connector connector, Duration timeout) {

    @SuppressWarnings("TypeParameterUnusedInFormals") // The script decides the type of its reply.
    <T> T eval(Script script, byte[] key, byte[]... arguments) {
        byte[][] keys = {key};
        try {
            return send(link -> link.commands().<T>evalsha(script.sha1, script.output, keys, arguments));
        } catch (StoreException e) {
            if (!(e.getCause() instanceof RedisNoScriptException)) {
                throw e;
            }
            // After a restart, a failover or SCRIPT FLUSH. This also caches the script again.
            return send(link -> link.commands().<T>eval(script.text, script.output, keys, arguments));
        }
    }

    <T> T send(Function<Link, RedisFuture<T>> command) {
        Link link = link();
        try {
            return await(command.apply(link), timeout);
        } catch (RedisException e) {
            connector.drop(link, e);
            throw StoreException.notApplied("The connection to Redis is closed", e);
        } catch (StoreException e) {
            if (needsNewConnection(e)) {
                connector.drop(link, Objects.requireNonNullElse(e.getCause(), e));
            }
            throw e;
        }
    }

    Link link() {
        try {
            return connector.link(timeout);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw StoreException.notApplied("Interrupted while waiting for a connection to Redis", e);
        }
    }

    static <T> T await(RedisFuture<T> reply, Duration timeout) {
        try {
            return reply.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            throw cause instanceof RedisCommandExecutionException
                    ? StoreException.notApplied("Redis refused idem's command", cause)
                    : StoreException.unanswered("The connection to Redis broke", cause);
        } catch (TimeoutException | CancellationException | InterruptedException e) {
            // This keeps Lettuce from sending it again after a reconnect. What was sent already may still run.
            reply.cancel(false);
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw StoreException.unanswered("Redis did not answer within " + timeout.toMillis() + " ms", e);
        }
    }

    /** A master that has become a replica still answers, but only a new connection finds its successor. */
    private static boolean needsNewConnection(StoreException e) {
        Throwable cause = e.getCause();
        return cause instanceof RedisCommandExecutionException
                ? String.valueOf(cause.getMessage()).matches("(?s).*(READONLY|CLUSTERDOWN|MASTERDOWN).*")
                : !(cause instanceof InterruptedException);
    }
}

package io.idem.client;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

/**
 * Gives each POST and PATCH a random key, unless it has one, and sends a request with a key again while that may help: after
 * no answer, a 503, {@code in-flight} or {@code resource-busy}. Each attempt passes the interceptors after it. Use it only for a service
 * that honours keys: any other would run each attempt.
 */
public final class IdempotencyKeyInterceptor implements ClientHttpRequestInterceptor {

    private static final Pattern PASSING = Pattern.compile("\"code\"\\s*:\\s*\"(in-flight|resource-busy)\"");
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

    private final String header;
    private final int attempts;

    /** Uses the header {@code Idempotency-Key}, and makes six attempts at most. */
    public IdempotencyKeyInterceptor() {
        this("Idempotency-Key", 6);
    }

    public IdempotencyKeyInterceptor(String header, int attempts) {
        Assert.hasText(header, "The header needs a name");
        Assert.isTrue(attempts > 0, "There must be one attempt or more");
        this.header = header;
        this.attempts = attempts;
    }

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        if (request.getHeaders().getFirst(header) == null) {
            if (!HttpMethod.POST.equals(request.getMethod()) && !HttpMethod.PATCH.equals(request.getMethod())) {
                return execution.execute(request, body);
            }
            request.getHeaders().set(header, UUID.randomUUID().toString());
        }
        ClientHttpRequestExecution rest = repeatable(execution);
        for (int attempt = 1; ; attempt++) {
            Duration pause = backOff(attempt);
            try {
                WholeResponse response = WholeResponse.read(rest.execute(request, body));
                pause = Collections.max(List.of(pause, retryAfter(response.getHeaders())));
                if (!isWorthRetrying(response) || attempt == attempts || pause.compareTo(LONGEST_PAUSE) > 0) {
                    return response;
                }
            } catch (IOException lost) {
                if (attempt == attempts || Thread.currentThread().isInterrupted()) {
                    throw lost;
                }
            }
            sleep(pause);
        }
    }

    /**
     * Spring 6 walks its interceptors once, so a retry would go without their credentials, and count as another caller's.
     * The rest of them is taken from it here. Spring 7's chain can be repeated as it is.
     */
    private static ClientHttpRequestExecution repeatable(ClientHttpRequestExecution execution) {
        Field walk = ReflectionUtils.findField(execution.getClass(), "iterator", Iterator.class);
        if (walk == null) {
            return execution;
        }
        ReflectionUtils.makeAccessible(walk);
        Iterator<?> later = (Iterator<?>) Objects.requireNonNull(ReflectionUtils.getField(walk, execution));
        if (!later.hasNext()) {
            return execution;
        }
        ClientHttpRequestInterceptor next = (ClientHttpRequestInterceptor) later.next();
        ClientHttpRequestExecution rest = repeatable(execution);
        return (request, body) -> next.intercept(request, body, rest);
    }

    private static boolean isWorthRetrying(WholeResponse response) {
        return response.getStatusCode().value() == 503
                || (response.getStatusCode().isError()
                        && PASSING.matcher(response.text()).find());
    }

    /** Partly random, so that clients do not all come back at once. */
    private static Duration backOff(int attempt) {
        long millis = Math.min(250L << Math.min(attempt, 8), 10_000);
        return Duration.ofMillis(ThreadLocalRandom.current().nextLong(millis / 2, millis));
    }

    /** Seconds or a date. A date is read against the server's clock, since this one may be wrong. */
    private static Duration retryAfter(HttpHeaders headers) {
        String value =
                Objects.toString(headers.getFirst(HttpHeaders.RETRY_AFTER), "").strip();
        if (value.matches("\\d{1,18}")) {
            return Duration.ofSeconds(Long.parseLong(value));
        }
        try {
            long now = headers.getDate() < 0 ? System.currentTimeMillis() : headers.getDate();
            return Duration.ofMillis(headers.getFirstDate(HttpHeaders.RETRY_AFTER) - now);
        } catch (IllegalArgumentException noDate) {
            return Duration.ZERO;
        }
    }

    private static void sleep(Duration pause) throws InterruptedIOException {
        try {
            Thread.sleep(pause.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted before the next attempt");
        }
    }
}

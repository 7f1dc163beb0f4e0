package io.idem.chaos;

import io.idem.chaos.History.Answer;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** Impatient clients: each sends its request to one node after the other until it has a final answer. */
final class Clients implements AutoCloseable {

    static final int THREADS = 16;
    private static final int TIMEOUT_MILLIS = 1000;
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    private final List<Integer> ports;
    private final LongAdder requests = new LongAdder();

    Clients(List<Integer> ports) {
        this.ports = ports;
        // HttpURLConnection takes a fraction of the CPU of the JDK's newer client, but has only these settings.
        System.setProperty("http.maxConnections", String.valueOf(THREADS));
        System.setProperty("sun.net.http.retryPost", "false");
    }

    CompletableFuture<Void> send(History history) {
        return send(history, false);
    }

    /** Also for a key whose client has stayed away. */
    CompletableFuture<Void> comeBackTo(History history) {
        return send(history, true);
    }

    private CompletableFuture<Void> send(History history, boolean comeBack) {
        return CompletableFuture.runAsync(
                () -> {
                    String key = history.key(() -> history.kind == Kind.TOKEN
                            ? untilAnswered("/tokens", "").body()
                            : UUID.randomUUID().toString());
                    String path = history.kind.path() + "?account=" + history.account;
                    if (history.isAbandoned() && !comeBack) {
                        post(ports.get(ThreadLocalRandom.current().nextInt(ports.size())), path, key);
                    } else if (!history.givesUp()) {
                        history.add(untilAnswered(path, key));
                    } else if (!history.isGivenUp()) {
                        history.add(post(ports.get(ThreadLocalRandom.current().nextInt(ports.size())), path, key));
                    }
                },
                threads);
    }

    /** Starts a call that waits on that node inside its transaction, and retries it on any node. */
    CompletableFuture<Void> sendLingering(History history, int node) {
        String key = history.key(() -> UUID.randomUUID().toString());
        return CompletableFuture.runAsync(
                () -> {
                    Answer first = post(ports.get(node), history.kind.path() + "?linger=true", key);
                    history.add(first.asksForRetry() ? untilAnswered(history.kind.path(), key) : first);
                },
                task -> new Thread(task).start());
    }

    long requests() {
        return requests.sum();
    }

    private Answer untilAnswered(String path, String key) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        int first = ThreadLocalRandom.current().nextInt(ports.size());
        for (int tries = 0; ; tries++) {
            Answer answer = post(ports.get((first + tries) % ports.size()), path, key);
            if (!answer.asksForRetry()
                    || System.nanoTime() - deadline > 0
                    || Thread.currentThread().isInterrupted()) {
                return answer;
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Math.min(200, 10L * tries)));
        }
    }

    private Answer post(int port, String path, String key) {
        requests.increment();
        try {
            var connection = (HttpURLConnection)
                    URI.create("http://127.0.0.1:" + port + path).toURL().openConnection();
            connection.setRequestMethod("POST");
            connection.setRequestProperty("Idempotency-Key", key);
            connection.setRequestProperty("Accept", "*/*");
            connection.setConnectTimeout(TIMEOUT_MILLIS);
            connection.setReadTimeout(TIMEOUT_MILLIS);
            int status = connection.getResponseCode();
            try (InputStream body = status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
                byte[] bytes = body == null ? new byte[0] : body.readAllBytes();
                // This client does not complain of a body that ends early.
                return new Answer(
                        bytes.length < connection.getContentLength() ? 0 : status,
                        new String(bytes, StandardCharsets.ISO_8859_1));
            }
        } catch (IOException e) {
            return new Answer(0, e.toString());
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}

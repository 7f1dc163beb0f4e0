package io.idem.testservers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;

/** One client's connection through a proxy, with a thread for each direction. */
final class ProxyConnection {

    private static final int BUFFER = 16 * 1024;

    private final Socket client;
    private final Socket server = new Socket();
    private final Faults faults;
    private final CountDownLatch lastRequestForwarded = new CountDownLatch(1);
    private final Runnable onRoundTrip;
    private final AtomicBoolean isAnswered = new AtomicBoolean(true);
    private volatile boolean dropReply;

    ProxyConnection(Socket client, Faults faults, Runnable onRoundTrip) {
        this.client = client;
        this.onRoundTrip = onRoundTrip;
        this.faults = faults;
    }

    void start(InetSocketAddress target) {
        pump("requests", () -> {
            server.connect(target);
            server.setTcpNoDelay(true);
            client.setTcpNoDelay(true);
            pump("replies", this::forwardReplies);
            forwardRequests();
        });
    }

    boolean isCut() {
        return client.isClosed();
    }

    void cut() {
        lastRequestForwarded.countDown();
        Unchecked.run(client::close);
        Unchecked.run(server::close);
    }

    private void forwardRequests() throws IOException, InterruptedException {
        byte[] buffer = new byte[BUFFER];
        // Kept because a trigger's text may straddle reads.
        String before = "";
        while (true) {
            int length = client.getInputStream().read(buffer);
            faults.awaitResumed();
            if (length < 0 || isCut()) {
                return;
            }
            String chunk = new String(buffer, 0, length, ISO_8859_1);
            Optional<Trigger> trigger = dropReply ? Optional.empty() : faults.fire(before, chunk);
            if (trigger.isPresent()) {
                if (!trigger.get().forwards()) {
                    return;
                }
                dropReply = true;
            }
            if (isAnswered.getAndSet(false)) {
                onRoundTrip.run();
            }
            server.getOutputStream().write(buffer, 0, length);
            if (dropReply) {
                lastRequestForwarded.countDown();
            }
            String seen = before + chunk;
            before = seen.substring(Math.max(0, seen.length() - BUFFER));
        }
    }

    private void forwardReplies() throws IOException, InterruptedException {
        byte[] buffer = new byte[BUFFER];
        while (true) {
            int length = server.getInputStream().read(buffer);
            if (dropReply) {
                // These bytes may answer an earlier request, and must not cut off the one that is being forwarded.
                lastRequestForwarded.await();
                return;
            }
            Thread.sleep(faults.replyDelay().toMillis());
            faults.awaitResumed();
            if (length < 0) {
                return;
            }
            isAnswered.set(true);
            client.getOutputStream().write(buffer, 0, length);
        }
    }

    private void pump(String direction, Pump pump) {
        Thread thread = new Thread(
                () -> {
                    try {
                        pump.run();
                    } catch (IOException | InterruptedException ignored) {
                        // One side is gone. The other learns of it from the cut.
                    } finally {
                        cut();
                    }
                },
                "tcp-proxy-" + direction);
        thread.setDaemon(true);
        thread.start();
    }

    private interface Pump {
        void run() throws IOException, InterruptedException;
    }
}

package io.idem.benchmark;

import io.idem.spi.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * Loopback ports that hold each reply of a server back for a millisecond. The replies of one connection overlap, as they do
 * on a wire, which matters because a Redis client sends all its commands on one connection.
 */
final class SlowNetwork {

    /** Forwarding and the timer's slack take the rest of the millisecond. */
    private static final long DELAY_NANOS = 900_000;

    private record Packet(long dueAt, Socket to, Bytes bytes) {}

    private interface Work {
        void run() throws IOException, InterruptedException;
    }

    private final BlockingQueue<Packet> underWay = new LinkedBlockingQueue<>();

    SlowNetwork() {
        inBackground(this::deliver);
    }

    /** Returns the port that leads to the server's. */
    int to(int serversPort) {
        try {
            ServerSocket listener = new ServerSocket(0, 512, InetAddress.getLoopbackAddress());
            inBackground(() -> {
                while (!listener.isClosed()) {
                    connect(listener.accept(), new Socket(InetAddress.getLoopbackAddress(), serversPort));
                }
            });
            return listener.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void connect(Socket client, Socket server) throws IOException {
        client.setTcpNoDelay(true);
        server.setTcpNoDelay(true);
        inBackground(() -> {
            try (client;
                    server) {
                client.getInputStream().transferTo(server.getOutputStream());
            }
        });
        inBackground(() -> {
            byte[] buffer = new byte[16 << 10];
            for (int length; (length = server.getInputStream().read(buffer)) > 0; ) {
                underWay.add(
                        new Packet(System.nanoTime() + DELAY_NANOS, client, Bytes.of(Arrays.copyOf(buffer, length))));
            }
        });
    }

    private void deliver() throws InterruptedException {
        while (true) {
            Packet packet = underWay.take();
            for (long left; (left = packet.dueAt() - System.nanoTime()) > 0; ) {
                LockSupport.parkNanos(left);
            }
            try {
                packet.to().getOutputStream().write(packet.bytes().array());
            } catch (IOException e) {
                // The client has closed its connection, and wants no reply.
            }
        }
    }

    private static void inBackground(Work work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (IOException | InterruptedException e) {
                        // The connection has been closed.
                    }
                },
                "slow-network");
        thread.setDaemon(true);
        thread.start();
    }
}

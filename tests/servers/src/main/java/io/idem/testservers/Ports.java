package io.idem.testservers;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Ports on the loopback address. */
public final class Ports {

    static final String LOOPBACK = "127.0.0.1";

    // Below the ephemeral range, so that no outgoing connection takes the port of a server that is restarting.
    private static final int FIRST = 20_000;
    private static final int LAST = 32_000;

    private static final Set<Integer> tried = ConcurrentHashMap.newKeySet();

    private Ports() {}

    /** Returns a port that nothing listens on, and never the same one twice. */
    public static int free() {
        for (int attempt = 0; attempt < 1000; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(FIRST, LAST);
            if (tried.add(port) && canBind(port)) {
                return port;
            }
        }
        throw new IllegalStateException("No free port between " + FIRST + " and " + LAST);
    }

    @SuppressWarnings("AddressSelection") // A literal address, not a name.
    private static boolean canBind(int port) {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(LOOPBACK, port));
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}

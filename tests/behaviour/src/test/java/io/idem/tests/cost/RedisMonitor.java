package io.idem.tests.cost;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.idem.tests.support.Keys;
import io.idem.testservers.RedisServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;

/** Counts the commands that clients send to a server, as the server reports them. */
final class RedisMonitor implements AutoCloseable {

    private final RedisServer server;
    private final Socket socket;
    private final BufferedReader lines;

    RedisMonitor(RedisServer server) throws IOException {
        this.server = server;
        socket = new Socket(server.host(), server.port());
        socket.setSoTimeout(60_000);
        socket.getOutputStream().write("MONITOR\r\n".getBytes(ISO_8859_1));
        lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
        lines.readLine();
    }

    /** How many have come since the last time. */
    int take() throws IOException {
        String mark = Keys.fresh();
        server.command("ECHO", mark);
        int commands = 0;
        for (String line = lines.readLine(); !line.contains(mark); line = lines.readLine()) {
            // INFO is the look at the eviction policy, which no call waits for.
            commands += line.contains(" lua] ") || line.endsWith("\"INFO\"") ? 0 : 1;
        }
        return commands;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}

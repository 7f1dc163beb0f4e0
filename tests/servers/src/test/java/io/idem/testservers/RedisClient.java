package io.idem.testservers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;

/** One connection that stays open between inline commands. */
final class RedisClient implements AutoCloseable {

    private final Socket socket;
    private final BufferedReader replies;

    RedisClient(String host, int port) throws IOException {
        socket = new Socket(host, port);
        replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    }

    void send(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(UTF_8));
    }

    /** Returns null when the other side has closed the connection. */
    String read(int timeoutMillis) throws IOException {
        socket.setSoTimeout(timeoutMillis);
        return replies.readLine();
    }

    String call(String command) throws IOException {
        send(command + "\r\n");
        return read(10_000);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}

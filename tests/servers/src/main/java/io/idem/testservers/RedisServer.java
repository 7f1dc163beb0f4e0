package io.idem.testservers;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A Redis server that saves nothing unless its options say so. */
public final class RedisServer implements AutoCloseable {

    private static final String READY = "Ready to accept connections";

    private static @Nullable RedisServer sharedServer;

    private final Server server;
    private final boolean shared;

    private RedisServer(boolean shared, String... options) {
        List<String> arguments = Arguments.join(List.of("--save", "", "--appendonly", "no"), options);
        this.server = DockerServer.available()
                ? new DockerServer("redis:7.0-alpine", 6379, Map.of(), arguments, READY)
                : startLocally(arguments);
        this.shared = shared;
    }

    /** Returns the server that all tests in this JVM share. */
    public static synchronized RedisServer shared() {
        if (sharedServer == null) {
            sharedServer = new RedisServer(true);
        }
        return sharedServer;
    }

    /** Starts a server for the caller alone, with options such as {@code "--maxmemory", "2mb"}. */
    public static RedisServer start(String... options) {
        return new RedisServer(false, options);
    }

    private static Server startLocally(List<String> arguments) {
        String program = Programs.find("redis-server", "redis-server").toString();
        int port = Ports.free();
        List<String> place = List.of(program, "--port", String.valueOf(port), "--bind", Ports.LOOPBACK);
        return new LocalServer(Arguments.join(place, arguments), TempFolder.create("redis"), port, READY, "KILL");
    }

    public String host() {
        return server.host();
    }

    public int port() {
        return server.port();
    }

    /** Returns the settings that point a Spring Boot application at this server. */
    public Map<String, String> properties() {
        return properties(host(), port());
    }

    /** Returns the settings that point a Spring Boot application at a proxy to this server. */
    public Map<String, String> propertiesVia(TcpProxy proxy) {
        return properties(proxy.host(), proxy.port());
    }

    private static Map<String, String> properties(String host, int port) {
        return Map.of("spring.data.redis.host", host, "spring.data.redis.port", String.valueOf(port));
    }

    /**
     * Runs one command on a new connection. An array comes back one element a line, and a missing value as
     * {@code (nil)}. An error reply is thrown.
     */
    public String command(String... words) {
        return Unchecked.get(() -> RedisCommand.run(host(), port(), words));
    }

    /** Sends SIGKILL and waits for the end. */
    public void stop() {
        requirePrivate();
        server.kill();
    }

    /** Kills the server if it runs, and starts it on the same port and files. */
    public void restart() {
        stop();
        server.startAgain();
    }

    /** Sends SIGSTOP: connections stay open and get no answer. */
    public void freeze() {
        requirePrivate();
        server.freeze();
    }

    public void thaw() {
        server.thaw();
    }

    /** Stops a private server and deletes its files. The shared one stays up for the other tests. */
    @Override
    public void close() {
        if (!shared) {
            server.close();
        }
    }

    private void requirePrivate() {
        if (shared) {
            throw new IllegalStateException("Other tests use the shared server. Take one from RedisServer.start()");
        }
    }
}

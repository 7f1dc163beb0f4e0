package io.idem.testservers;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A RabbitMQ broker without plugins. */
public final class RabbitServer {

    private static final String READY = "Server startup complete";
    private static final String USER = "tests";

    private static @Nullable RabbitServer sharedServer;

    private final String password = UUID.randomUUID().toString();
    private final Server server;

    private RabbitServer() {
        Map<String, String> user = Map.of("RABBITMQ_DEFAULT_USER", USER, "RABBITMQ_DEFAULT_PASS", password);
        server = DockerServer.available()
                ? new DockerServer("rabbitmq:3.10-alpine", 5672, user, List.of("rabbitmq-server"), READY)
                : startLocally();
    }

    /** Returns the broker that all tests in this JVM share. Each takes queues of its own. */
    public static synchronized RabbitServer shared() {
        if (sharedServer == null) {
            sharedServer = new RabbitServer();
        }
        return sharedServer;
    }

    public String host() {
        return server.host();
    }

    public int port() {
        return server.port();
    }

    /** Returns the settings that point a Spring Boot application at this broker. */
    public Map<String, String> properties() {
        return Map.of(
                "spring.rabbitmq.host",
                host(),
                "spring.rabbitmq.port",
                String.valueOf(port()),
                "spring.rabbitmq.username",
                USER,
                "spring.rabbitmq.password",
                password);
    }

    private Server startLocally() {
        Path program = program();
        TempFolder folder = TempFolder.create("rabbit");
        int port = Ports.free();
        String settings = """
                listeners.tcp.1 = %s:%d
                default_user = %s
                default_pass = %s
                """.formatted(Ports.LOOPBACK, port, USER, password);
        List<String> command = List.of(
                "env",
                "HOME=" + folder.path(),
                "ERL_EPMD_ADDRESS=" + Ports.LOOPBACK,
                "ERL_EPMD_PORT=" + startPortMapper(folder),
                "RABBITMQ_NODENAME=rabbit@localhost",
                "RABBITMQ_DIST_PORT=" + Ports.free(),
                "RABBITMQ_CONF_ENV_FILE=" + folder.write("rabbitmq-env.conf", ""),
                "RABBITMQ_CONFIG_FILE=" + folder.write("rabbitmq.conf", settings),
                "RABBITMQ_ADVANCED_CONFIG_FILE=" + folder.write("advanced.config", "[]."),
                "RABBITMQ_ENABLED_PLUGINS_FILE=" + folder.write("enabled_plugins", "[]."),
                "RABBITMQ_MNESIA_BASE=" + folder.resolve("data"),
                "RABBITMQ_LOG_BASE=" + folder.path(),
                "RABBITMQ_LOGS=-",
                // Makes the script become the broker, so that signals reach it.
                "RABBITMQ_ALLOW_INPUT=true",
                // Erlang's own port listens on loopback only, and idle schedulers do not spin.
                "ERL_FLAGS=-kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none",
                program.toString(),
                "-noinput");
        return new LocalServer(command, folder, port, READY, "KILL");
    }

    /** The script on Debian's PATH is a wrapper that changes to the system's user and folders. */
    private static Path program() {
        Path found = Programs.find("rabbitmq-server", "rabbitmq-server");
        return found.endsWith("usr/sbin/rabbitmq-server") ? Path.of("/usr/lib/rabbitmq/bin/rabbitmq-server") : found;
    }

    /** Without one that runs already, the broker starts an epmd that outlives the tests. */
    private static int startPortMapper(TempFolder folder) {
        int port = Ports.free();
        String epmd = Programs.find("epmd", "rabbitmq-server").toString();
        List<String> command = List.of(epmd, "-d", "-address", Ports.LOOPBACK, "-port", String.valueOf(port));
        new ChildProcess(command, folder.path(), folder.resolve("epmd.log"), "KILL")
                .awaitLine("epmd running", ChildProcess.PATIENCE);
        return port;
    }
}

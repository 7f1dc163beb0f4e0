package io.idem.chaos;

import io.idem.testservers.ChildJvm;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.Ports;
import io.idem.testservers.RedisServer;
import io.idem.testservers.TcpProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Two application processes, a database behind a proxy, and Redis, with the faults that can befall them. */
final class Site implements AutoCloseable {

    static final int ACCOUNTS = 8;
    private static final Duration LEASE = Duration.ofSeconds(1);

    enum Fault {
        KILL_APPLICATION,
        FREEZE_APPLICATION,
        RESTART_REDIS,
        FREEZE_REDIS,
        EMPTY_REDIS,
        DROP_DATABASE_CONNECTIONS,
        LOSE_COMMIT_REPLIES
    }

    final List<Integer> ports = List.of(Ports.free(), Ports.free());
    final JdbcTemplate jdbc;
    private final DatabaseServer server;
    private final TcpProxy network;
    private final RedisServer redis = RedisServer.start();
    private final Map<String, String> properties = new HashMap<>(Map.of(
            "server.address", "127.0.0.1",
            "spring.application.name", "chaos",
            "spring.data.redis.repositories.enabled", "false",
            "logging.level.root", "error",
            "idem.jdbc.initialize-schema", "always",
            "idem.lease", LEASE.toMillis() + "ms",
            "idem.token.max-per-minute", "1000000"));
    private final List<ChildJvm> nodes = new ArrayList<>();

    Site(DatabaseServer server, Map<String, String> overrides) {
        this.server = server;
        network = TcpProxy.to(server.host(), server.port());
        Database database = server.newDatabase();
        jdbc = new JdbcTemplate(new DriverManagerDataSource(database.url(), database.username(), database.password()));
        properties.putAll(database.via(network).properties());
        properties.putAll(redis.properties());
        properties.putAll(overrides);
    }

    void start() {
        jdbc.execute("CREATE TABLE payment (name VARCHAR(255), receipt VARCHAR(36))");
        jdbc.execute("CREATE INDEX payment_name ON payment (name)");
        jdbc.execute("CREATE TABLE account (id INT PRIMARY KEY, balance INT)");
        IntStream.range(0, ACCOUNTS).forEach(id -> jdbc.update("INSERT INTO account VALUES (?, 0)", id));
        ports.forEach(port -> nodes.add(launch(port)));
        nodes.forEach(node -> node.awaitLine(Payments.READY));
    }

    /** Returns when the fault is over. */
    void suffer(Fault fault, int node) throws InterruptedException {
        switch (fault) {
            case KILL_APPLICATION -> {
                nodes.get(node).close();
                nodes.set(node, launch(ports.get(node)));
                nodes.get(node).awaitLine(Payments.READY);
            }
            case FREEZE_APPLICATION -> outage(nodes.get(node)::freeze, LEASE.multipliedBy(3), nodes.get(node)::thaw);
            case RESTART_REDIS -> outage(redis::stop, LEASE, redis::restart);
            case FREEZE_REDIS -> outage(redis::freeze, LEASE, redis::thaw);
            case EMPTY_REDIS -> redis.command("FLUSHALL");
            case DROP_DATABASE_CONNECTIONS -> network.cut();
            case LOSE_COMMIT_REPLIES -> IntStream.range(0, 5).forEach(each -> network.dropReplyTo("COMMIT"));
        }
    }

    private static void outage(Runnable begin, Duration length, Runnable end) throws InterruptedException {
        begin.run();
        Thread.sleep(length.toMillis());
        end.run();
    }

    private ChildJvm launch(int port) {
        List<String> arguments = new ArrayList<>(List.of("--server.port=" + port));
        properties.forEach((name, value) -> arguments.add("--" + name + "=" + value));
        return ChildJvm.start(Payments.class, List.of("-Xmx128m", "-XX:+UseSerialGC"), arguments);
    }

    @Override
    public void close() {
        nodes.forEach(ChildJvm::close);
        network.close();
        redis.close();
        server.close();
    }
}

package io.idem.chaos;

import io.idem.testservers.ChildJvm;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.Ports;
import io.idem.testservers.RedisServer;
import io.idem.testservers.TcpProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.web.client.RestTemplate;

/** Two application processes, a database behind a proxy, Redis and a gateway, with the faults that can befall them. */
final class Site implements AutoCloseable {

    static final int ACCOUNTS = 8;
    private static final Duration LEASE = Duration.ofSeconds(1);

    private static final Duration FINISHERS_TIME = Duration.ofMinutes(1);

    final List<Integer> ports = List.of(Ports.free(), Ports.free());

    private final Options options;
    private final JdbcTemplate jdbc;
    private final DatabaseServer server;
    private final TcpProxy network;
    private final RedisServer redis;
    private final int gatewayPort = Ports.free();
    private final Path ledger;
    private final Map<String, String> properties = new HashMap<>(Map.of(
            "server.address", "127.0.0.1",
            "spring.application.name", "chaos",
            "spring.data.redis.repositories.enabled", "false",
            "logging.level.root", "error",
            "gateway", "http://127.0.0.1:" + gatewayPort,
            "idem.jdbc.initialize-schema", "always",
            "idem.lease", LEASE.toMillis() + "ms",
            "idem.token.max-per-minute", "1000000"));
    private final List<ChildJvm> nodes = new ArrayList<>();
    private final Map<Milestone, Long> reachedByTheDead = new EnumMap<>(Milestone.class);
    private ChildJvm gateway;

    Site(DatabaseServer server, Options options) throws IOException {
        this.server = server;
        this.options = options;
        redis = options.redisAlone()
                ? RedisServer.start("--appendonly", "yes", "--appendfsync", "always")
                : RedisServer.start();
        ledger = Files.createTempFile("idem-ledger", ".txt");
        gateway = launchGateway(gatewayPort, ledger);
        network = TcpProxy.to(server.host(), server.port());
        Database database = server.newDatabase();
        jdbc = new JdbcTemplate(new DriverManagerDataSource(database.url(), database.username(), database.password()));
        properties.put("spring.http.client.read-timeout", Charges.PATIENCE.toString());
        properties.put("spring.http.reactiveclient.read-timeout", Charges.PATIENCE.toString());
        properties.put("idem.r2dbc.initialize-schema", "always");
        properties.put("spring.data.r2dbc.repositories.enabled", "false");
        properties.putAll(database.via(network).r2dbcProperties());
        properties.putAll(database.via(network).properties());
        properties.putAll(redis.properties());
        properties.putAll(options.properties());
    }

    void start() {
        jdbc.execute("CREATE TABLE payment (name VARCHAR(255), receipt VARCHAR(64))");
        jdbc.execute("CREATE INDEX payment_name ON payment (name)");
        jdbc.execute("CREATE TABLE paid_once (name VARCHAR(255) PRIMARY KEY)");
        jdbc.execute("CREATE TABLE account (id INT PRIMARY KEY, balance INT)");
        IntStream.range(0, ACCOUNTS).forEach(id -> jdbc.update("INSERT INTO account VALUES (?, 0)", id));
        ports.forEach(port -> nodes.add(launch(port)));
        nodes.forEach(node -> node.awaitLine(Payments.READY));
    }

    void awaitLingering(int node, String key) {
        nodes.get(node).awaitLine(Payments.LINGERING + key);
    }

    /** Returns when the fault is over, or, if the gateway is to misbehave, when it has been told. */
    void suffer(Fault fault, int node) throws InterruptedException {
        switch (fault) {
            case KILL_APPLICATION -> {
                nodes.get(node).kill();
                addReached(reachedByTheDead, nodes.get(node));
                nodes.get(node).close();
                nodes.set(node, launch(ports.get(node)));
                nodes.get(node).awaitLine(Payments.READY);
            }
            case FREEZE_APPLICATION -> outage(nodes.get(node)::freeze, LEASE.multipliedBy(4), nodes.get(node)::thaw);
            case RESTART_REDIS -> outage(redis::stop, LEASE, redis::restart);
            case FREEZE_REDIS -> outage(redis::freeze, LEASE, redis::thaw);
            case EMPTY_REDIS -> redis.command("FLUSHALL");
            case DROP_DATABASE_CONNECTIONS -> network.cut();
            case LOSE_COMMIT_REPLIES -> IntStream.range(0, 5).forEach(each -> network.dropReplyTo("COMMIT"));
            case KILL_GATEWAY -> {
                gateway.close();
                gateway = launchGateway(gatewayPort, ledger);
            }
            case GATEWAY_STALLS -> plan(LedgerGateway.Mishap.STALL);
            case GATEWAY_DROPS_CONNECTIONS -> plan(LedgerGateway.Mishap.DROP);
            case GATEWAY_FAILS_AFTER_CHARGING -> plan(LedgerGateway.Mishap.FAIL);
            case GATEWAY_REDIRECTS -> plan(LedgerGateway.Mishap.REDIRECT);
        }
    }

    /** The gateway remembers a key for longer than idem trusts it to, as a real provider does. */
    void forgetKeys() throws InterruptedException {
        Thread.sleep(Sdk.RERUN_WINDOW.plus(LEASE).toMillis());
        new RestTemplate().postForObject(properties.get("gateway") + "/forget-keys", "", String.class);
    }

    Outcome outcome() {
        Map<String, List<String>> receipts = new HashMap<>();
        jdbc.query("SELECT name, receipt FROM payment", row -> {
            receipts.computeIfAbsent(row.getString(1), key -> new ArrayList<>()).add(row.getString(2));
        });
        Map<Milestone, Long> reached = new EnumMap<>(reachedByTheDead);
        nodes.forEach(node -> addReached(reached, node));
        List<Integer> balances = jdbc.queryForList("SELECT balance FROM account ORDER BY id", Integer.class);
        return new Outcome(receipts, balances, LedgerGateway.read(ledger), listed(), reached);
    }

    /** Waits until none of these keys is listed, or the finisher has had its time. The checker then says which. */
    void awaitFinisher(Set<String> keys) throws InterruptedException {
        long deadline = System.nanoTime() + FINISHERS_TIME.toNanos();
        // A call that the finisher is running is not listed, and may be listed again after it.
        for (int quiet = 0; quiet < 3 && System.nanoTime() - deadline < 0; ) {
            Thread.sleep(500);
            quiet = Collections.disjoint(listed(), keys) ? quiet + 1 : 0;
        }
    }

    private Set<String> listed() {
        String open = new RestTemplate().getForObject("http://127.0.0.1:" + ports.get(1) + "/open-calls", String.class);
        return Objects.requireNonNull(open).lines().collect(Collectors.toSet());
    }

    private static void addReached(Map<Milestone, Long> reached, ChildJvm node) {
        String output = node.output();
        for (Milestone milestone : Milestone.values()) {
            reached.merge(milestone, milestone.countIn(output), Long::sum);
        }
    }

    private void plan(LedgerGateway.Mishap mishap) {
        new RestTemplate().postForObject(properties.get("gateway") + "/mishaps/" + mishap, "", String.class);
    }

    private static void outage(Runnable begin, Duration length, Runnable end) throws InterruptedException {
        begin.run();
        Thread.sleep(length.toMillis());
        end.run();
    }

    private ChildJvm launch(int port) {
        List<String> arguments = new ArrayList<>(List.of("--server.port=" + port));
        properties.forEach((name, value) -> arguments.add("--" + name + "=" + value));
        boolean reactive = ports.indexOf(port) < options.reactive();
        arguments.add("--idem.jdbc.enabled=" + (!reactive && !options.redisAlone()));
        arguments.add("--idem.r2dbc.enabled=" + (reactive && !options.redisAlone()));
        return ChildJvm.start(
                reactive ? ReactivePayments.class : Payments.class, List.of("-Xmx128m", "-XX:+UseSerialGC"), arguments);
    }

    private static ChildJvm launchGateway(int port, Path ledger) {
        ChildJvm gateway = ChildJvm.start(
                LedgerGateway.class,
                // It keeps its whole ledger in memory, which has half a million entries after 100,000 orders.
                List.of("-Xmx1g", "-XX:+UseSerialGC"),
                List.of(String.valueOf(port), ledger.toString()));
        gateway.awaitLine(LedgerGateway.READY);
        return gateway;
    }

    @Override
    public void close() throws IOException {
        nodes.forEach(ChildJvm::close);
        gateway.close();
        network.close();
        redis.close();
        server.close();
        Files.delete(ledger);
    }
}

package io.idem.benchmark;

import io.idem.benchmark.app.GuardedByHand;
import io.idem.benchmark.app.GuardedByIdem;
import io.idem.benchmark.app.OrderService;
import io.idem.benchmark.app.Orders;
import io.idem.benchmark.app.ReactiveByHand;
import io.idem.benchmark.app.ReactiveOrders;
import io.idem.benchmark.app.SlowCall;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.RedisServer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.function.SingletonSupplier;

/**
 * The servers and the applications, each started when first asked for. The applications share this JVM, so all run the
 * same compiled Tomcat, Spring and driver; each has a port, a pool and a database of its own.
 */
final class Lab implements AutoCloseable {

    enum Kind {
        WITHOUT_IDEM,
        REDIS,
        TABLE,
        BOTH,
        LARGE_TABLE,
        MARIADB_WITHOUT_IDEM,
        MARIADB_TABLE,
        /** MySQL's driver, and idem's SQL for MySQL, on the MariaDB server. */
        MYSQL_WITHOUT_IDEM,
        MYSQL_TABLE,
        REACTIVE_WITHOUT_IDEM,
        REACTIVE_REDIS,
        REACTIVE_TABLE
    }

    /**
     * One application.
     *
     * @param released whether it has the last release of idem in place of the current code
     * @param distant whether its stores are a millisecond away
     */
    record Choice(Kind kind, boolean released, boolean distant) {}

    private final Options options;
    private final Map<Choice, App> apps = new HashMap<>();
    private final Supplier<ClassLoader> released;
    private final Supplier<SlowNetwork> network = SingletonSupplier.of(SlowNetwork::new);
    private @Nullable DatabaseServer postgres;
    private @Nullable DatabaseServer mariadb;
    private @Nullable RedisServer redis;

    Lab(Options options) {
        this.options = options;
        this.released = SingletonSupplier.of(() -> Build.in(Path.of(System.getProperty("released"))));
    }

    App app(Kind kind) {
        return app(new Choice(kind, false, false));
    }

    App app(Choice choice) {
        return apps.computeIfAbsent(choice, this::start);
    }

    RedisServer redis() {
        if (redis == null) {
            redis = RedisServer.start();
        }
        return redis;
    }

    @Override
    public void close() {
        apps.values().forEach(app -> app.context().close());
    }

    DatabaseServer postgres() {
        if (postgres == null) {
            postgres = DatabaseServer.startPostgres(
                    "--fsync=" + (options.fsync() ? "on" : "off"),
                    "--synchronous_commit=on",
                    "--full_page_writes=on",
                    "--shared_buffers=1GB",
                    "--maintenance_work_mem=1GB",
                    // A checkpoint would fall on one variant alone.
                    "--max_wal_size=16GB",
                    "--checkpoint_timeout=1h",
                    // The large table is then filled without being written twice.
                    "--wal_level=minimal",
                    "--max_wal_senders=0",
                    // Each application has a pool of its own.
                    "--max_connections=800");
        }
        return postgres;
    }

    private DatabaseServer mariadb() {
        if (mariadb == null) {
            mariadb = DatabaseServer.startMariadb(
                    "--innodb-flush-log-at-trx-commit=1",
                    "--debug-no-sync=" + (options.fsync() ? 0 : 1),
                    "--innodb-doublewrite=1",
                    "--innodb-buffer-pool-size=1G",
                    "--innodb-log-file-size=1G",
                    "--max-connections=800");
        }
        return mariadb;
    }

    private ClassLoader buildOf(Choice choice) {
        return choice.released() ? released.get() : Lab.class.getClassLoader();
    }

    private Database reached(Database database, Choice choice) {
        if (!choice.distant()) {
            return database;
        }
        int port = network.get().to(database.port());
        return new Database(
                database.url().replace(":" + database.port(), ":" + port),
                database.username(),
                database.password(),
                database.host(),
                port);
    }

    private Map<String, Object> redisProperties(Choice choice) {
        Map<String, Object> properties = new HashMap<>(redis().properties());
        if (choice.distant()) {
            properties.put("spring.data.redis.port", network.get().to(redis().port()));
        }
        return properties;
    }

    private App startReactive(Choice choice) {
        Kind kind = choice.kind();
        Database database = postgres().newDatabase();
        Map<String, Object> properties = redisProperties(choice);
        properties.putAll(reached(database, choice).r2dbcProperties());
        properties.put("spring.r2dbc.pool.initial-size", 1);
        properties.put("spring.main.web-application-type", "reactive");
        properties.put("spring.autoconfigure.exclude", "");
        properties.put("spring.sql.init.mode", "always");
        properties.put("spring.sql.init.platform", "postgresql");
        properties.put("spring.r2dbc.pool.max-size", Wrk.CONNECTIONS);
        properties.put("idem.enabled", kind != Kind.REACTIVE_WITHOUT_IDEM);
        properties.put("idem.jdbc.enabled", false);
        properties.put("idem.redis.enabled", kind == Kind.REACTIVE_REDIS);
        properties.put("idem.r2dbc.enabled", kind == Kind.REACTIVE_TABLE);
        properties.put("idem.r2dbc.initialize-schema", "always");
        App app = App.start(buildOf(choice), properties, ReactiveOrders.class, ReactiveByHand.class);
        // For the benchmark's own checks.
        app.context()
                .getBeanFactory()
                .registerSingleton(
                        "checks",
                        new JdbcTemplate(
                                new DriverManagerDataSource(database.url(), database.username(), database.password())));
        return app;
    }

    private App start(Choice choice) {
        if (choice.kind().name().startsWith("REACTIVE")) {
            return startReactive(choice);
        }
        return choice.kind().name().endsWith("WITHOUT_IDEM")
                ? App.start(blockingProperties(choice), Orders.class, OrderService.class, GuardedByHand.class)
                : App.start(
                        buildOf(choice),
                        blockingProperties(choice),
                        Orders.class,
                        OrderService.class,
                        GuardedByIdem.class,
                        SlowCall.class);
    }

    Map<String, Object> blockingProperties(Choice choice) {
        Kind kind = choice.kind();
        boolean asMysql = kind.name().startsWith("MYSQL");
        boolean onMariadb = asMysql || kind.name().startsWith("MARIADB");
        Database database = reached((onMariadb ? mariadb() : postgres()).newDatabase(), choice);
        Map<String, Object> properties = redisProperties(choice);
        properties.putAll(database.properties());
        if (asMysql) {
            properties.put("spring.datasource.url", database.url().replace("jdbc:mariadb:", "jdbc:mysql:"));
            properties.put("idem.jdbc.dialect", "mysql");
        }
        properties.put("spring.sql.init.platform", onMariadb ? "mariadb" : "postgresql");
        properties.put("spring.sql.init.mode", "always");
        properties.put("spring.datasource.hikari.maximum-pool-size", Wrk.CONNECTIONS);
        properties.put("server.tomcat.max-keep-alive-requests", -1);
        properties.put("idem.enabled", !kind.name().endsWith("WITHOUT_IDEM"));
        properties.put("idem.redis.enabled", kind == Kind.REDIS || kind == Kind.BOTH);
        properties.put("idem.jdbc.enabled", kind != Kind.REDIS);
        properties.put("idem.jdbc.initialize-schema", "always");
        properties.put("idem.jdbc.purge-interval", kind == Kind.LARGE_TABLE ? "0s" : "1m");
        return properties;
    }
}

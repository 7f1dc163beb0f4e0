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
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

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
        REACTIVE_WITHOUT_IDEM,
        REACTIVE_REDIS,
        REACTIVE_TABLE
    }

    private final Options options;
    private final Map<Kind, App> apps = new EnumMap<>(Kind.class);
    private @Nullable DatabaseServer postgres;
    private @Nullable DatabaseServer mariadb;
    private @Nullable RedisServer redis;

    Lab(Options options) {
        this.options = options;
    }

    App app(Kind kind) {
        return apps.computeIfAbsent(kind, this::start);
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
                    "--max_wal_senders=0");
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
                    "--innodb-log-file-size=1G");
        }
        return mariadb;
    }

    private App startReactive(Kind kind) {
        Database database = postgres().newDatabase();
        Map<String, Object> properties = new HashMap<>(database.r2dbcProperties());
        properties.putAll(redis().properties());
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
        App app = App.start(properties, ReactiveOrders.class, ReactiveByHand.class);
        // For the benchmark's own checks.
        app.context()
                .getBeanFactory()
                .registerSingleton(
                        "checks",
                        new JdbcTemplate(
                                new DriverManagerDataSource(database.url(), database.username(), database.password())));
        return app;
    }

    private App start(Kind kind) {
        if (kind.name().startsWith("REACTIVE")) {
            return startReactive(kind);
        }
        boolean onMariadb = kind.name().startsWith("MARIADB");
        boolean byHand = kind.name().endsWith("WITHOUT_IDEM");
        Map<String, Object> properties =
                new HashMap<>((onMariadb ? mariadb() : postgres()).newDatabase().properties());
        properties.put("spring.sql.init.platform", onMariadb ? "mariadb" : "postgresql");
        properties.putAll(redis().properties());
        properties.put("spring.sql.init.mode", "always");
        properties.put("spring.datasource.hikari.maximum-pool-size", Wrk.CONNECTIONS);
        properties.put("server.tomcat.max-keep-alive-requests", -1);
        properties.put("idem.enabled", !byHand);
        properties.put("idem.redis.enabled", kind == Kind.REDIS || kind == Kind.BOTH);
        properties.put("idem.jdbc.enabled", kind != Kind.REDIS);
        properties.put("idem.jdbc.initialize-schema", "always");
        properties.put("idem.jdbc.purge-interval", kind == Kind.LARGE_TABLE ? "0s" : "1m");
        return byHand
                ? App.start(properties, Orders.class, OrderService.class, GuardedByHand.class)
                : App.start(properties, Orders.class, OrderService.class, GuardedByIdem.class, SlowCall.class);
    }
}

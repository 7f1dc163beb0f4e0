package io.idem.tests.reactive;

import io.idem.tests.support.Keys;
import io.idem.tests.support.Setup;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.Gateway;
import io.idem.testservers.RedisServer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A database, a part of Redis and a payment gateway, which the nodes of any driver can share. */
final class Site implements AutoCloseable {

    private static final String BOOT = "org.springframework.boot.";

    final Gateway gateway = new Gateway();
    final Database database;
    final JdbcTemplate jdbc;
    final Map<String, String> settings = new HashMap<>();
    private final Setup setup;
    private final List<App> apps = new ArrayList<>();

    Site(Setup setup) {
        this.setup = setup;
        database = switch (setup) {
            case H2 -> Database.h2();
            case MARIADB -> DatabaseServer.mariadb().newDatabase();
            default -> DatabaseServer.postgres().newDatabase();
        };
        jdbc = new JdbcTemplate(new DriverManagerDataSource(database.url(), database.username(), database.password()));
        jdbc.execute("CREATE TABLE effect (name VARCHAR(300))");
        jdbc.execute("CREATE TABLE only_once (name VARCHAR(200) PRIMARY KEY)");
        reach(database);
        settings.putAll(RedisServer.shared().properties());
        settings.put("gateway", gateway.url(""));
        settings.put("idem.redis.enabled", String.valueOf(setup == Setup.REDIS || setup == Setup.BOTH));
        settings.put("idem.redis.key-prefix", Keys.fresh() + ":");
        // A busy test machine must not look like an outage.
        settings.put("idem.redis.timeout", "5s");
    }

    void reach(Database way) {
        settings.putAll(way.properties());
        settings.putAll(way.r2dbcProperties());
    }

    Site with(String property, String value) {
        settings.put(property, value);
        return this;
    }

    /** A node with the scripted handlers, and these beans. */
    App start(Driver driver, Class<?>... more) {
        return startBare(
                driver,
                Stream.concat(Stream.of(App.handlersOf(driver)), Stream.of(more))
                        .toArray(Class<?>[]::new));
    }

    App startBare(Driver driver, Class<?>... beans) {
        App app = App.start(driver, settingsOf(driver), beans);
        apps.add(app);
        return app;
    }

    Map<String, String> settingsOf(Driver driver) {
        boolean blocking = driver == Driver.BLOCKING;
        Map<String, String> all = new HashMap<>(Map.of(
                "idem.jdbc.enabled", String.valueOf(blocking && setup.hasTable()),
                "idem.r2dbc.enabled", String.valueOf(!blocking && setup.hasTable()),
                "idem.jdbc.initialize-schema", "always",
                "idem.r2dbc.initialize-schema", "always",
                "spring.r2dbc.pool.initial-size", "1",
                "spring.datasource.hikari.minimum-idle", "1",
                "spring.data.r2dbc.repositories.enabled", "false",
                "spring.data.redis.repositories.enabled", "false"));
        List<String> without = new ArrayList<>(List.of(
                "autoconfigure.security.servlet.SecurityAutoConfiguration",
                "autoconfigure.security.servlet.SecurityFilterAutoConfiguration",
                "autoconfigure.security.servlet.UserDetailsServiceAutoConfiguration",
                "autoconfigure.security.reactive.ReactiveSecurityAutoConfiguration",
                "autoconfigure.security.reactive.ReactiveUserDetailsServiceAutoConfiguration"));
        without.addAll(
                blocking
                        ? List.of(
                                "autoconfigure.r2dbc.R2dbcAutoConfiguration",
                                "r2dbc.autoconfigure.R2dbcAutoConfiguration")
                        : List.of());
        all.put(
                "spring.autoconfigure.exclude",
                without.stream().map(BOOT::concat).collect(Collectors.joining(",")));
        all.putAll(settings);
        return all;
    }

    boolean hasTable() {
        return setup.hasTable();
    }

    int rows(String name) {
        return jdbc.queryForObject("SELECT count(*) FROM effect WHERE name = ?", Integer.class, name);
    }

    @Override
    public void close() {
        apps.forEach(App::close);
        gateway.close();
    }
}

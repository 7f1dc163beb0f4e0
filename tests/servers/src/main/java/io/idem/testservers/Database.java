package io.idem.testservers;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import java.util.UUID;

/** Where one database is. An in-memory one has an empty host and port 0. */
public record Database(String url, String username, String password, String host, int port) {

    /** Returns an empty in-memory database that lasts as long as the JVM. */
    public static Database h2() {
        return new Database(
                "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE", "sa", "", "", 0);
    }

    /** Returns the settings that point a Spring Boot application at this database. */
    public Map<String, String> properties() {
        return Map.of(
                "spring.datasource.url",
                url,
                "spring.datasource.username",
                username,
                "spring.datasource.password",
                password);
    }

    /** The same through R2DBC. */
    public Map<String, String> r2dbcProperties() {
        String r2dbc = port == 0
                ? url.replaceFirst("jdbc:h2:mem:(.*?);.*", "r2dbc:h2:mem:///$1?options=DB_CLOSE_DELAY=-1")
                : url.replaceFirst("^jdbc:([^?]*).*", "r2dbc:$1");
        return Map.of("spring.r2dbc.url", r2dbc, "spring.r2dbc.username", username, "spring.r2dbc.password", password);
    }

    /** Returns the same database as reached through a proxy to its server. */
    public Database via(TcpProxy proxy) {
        if (port == 0) {
            throw new IllegalStateException("An in-memory database has no network to go through");
        }
        String proxied = url.replace(host + ":" + port, proxy.host() + ":" + proxy.port());
        if (url.startsWith("jdbc:postgresql:") && !url.contains("prepareThreshold")) {
            // The driver would soon send a statement's name in place of its text, COMMIT too, and triggers would miss.
            proxied += (url.contains("?") ? "&" : "?") + "prepareThreshold=0";
        }
        return new Database(proxied, username, password, proxy.host(), proxy.port());
    }

    public Connection connect() throws SQLException {
        return DriverManager.getConnection(url, username, password);
    }
}

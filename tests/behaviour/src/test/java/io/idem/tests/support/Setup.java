package io.idem.tests.support;

import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.RedisServer;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** The stores that an application can run on. Each has a database for the application's own rows. */
public enum Setup {
    MEMORY,
    H2,
    POSTGRES,
    MARIADB,
    /** MySQL's driver and idem's SQL for MySQL, on a MariaDB server. */
    MYSQL_DIALECT,
    REDIS,
    /** Redis before a table in PostgreSQL. */
    BOTH;

    /** Returns the settings for an empty database and an empty part of Redis. Nodes that share them share both. */
    public Map<String, String> fresh() {
        Map<String, String> properties = new HashMap<>(database().properties());
        properties.put("idem.memory.enabled", String.valueOf(this == MEMORY));
        properties.put("idem.jdbc.enabled", String.valueOf(hasTable()));
        if (this == REDIS || this == BOTH) {
            properties.putAll(RedisServer.shared().properties());
            properties.put("idem.redis.enabled", "true");
            properties.put("idem.redis.key-prefix", UUID.randomUUID() + ":");
            // A busy test machine must not look like an outage.
            properties.put("idem.redis.timeout", "5s");
        }
        if (this == MYSQL_DIALECT) {
            properties.compute("spring.datasource.url", (name, url) -> url.replace("jdbc:mariadb:", "jdbc:mysql:"));
            properties.put("idem.jdbc.dialect", "mysql");
        }
        return properties;
    }

    public boolean hasTable() {
        return this != MEMORY && this != REDIS;
    }

    private Database database() {
        return switch (this) {
            case MEMORY, H2 -> Database.h2();
            case POSTGRES, REDIS, BOTH -> DatabaseServer.postgres().newDatabase();
            case MARIADB, MYSQL_DIALECT -> DatabaseServer.mariadb().newDatabase();
        };
    }
}

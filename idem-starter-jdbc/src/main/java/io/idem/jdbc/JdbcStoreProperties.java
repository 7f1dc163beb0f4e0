package io.idem.jdbc;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Settings under {@code idem.jdbc}.
 *
 * @param enabled Whether records are kept in the table.
 * @param table Name of the table, with or without a schema.
 * @param initializeSchema When idem creates the table if it is missing.
 * @param purgeInterval Pause between purges of expired rows. 0 turns the scheduled purge off.
 * @param dialect SQL to use. Detected from the database by default.
 * @param trustWrappers Whether Redis may answer repeats although a wrapper around the pool, or Hibernate, could choose a
 *     tenant's database without idem's knowing.
 */
@ConfigurationProperties("idem.jdbc")
public record JdbcStoreProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("idem_record") String table,
        @DefaultValue("embedded") InitializeSchema initializeSchema,
        @DefaultValue("1m") String purgeInterval,
        @Nullable Database dialect,
        @DefaultValue("false") boolean trustWrappers) {

    public enum InitializeSchema {
        /** In an embedded H2, HSQLDB, Derby or SQLite only. */
        EMBEDDED,
        ALWAYS,
        NEVER
    }

    public enum Database {
        POSTGRESQL,
        MYSQL,
        MARIADB,
        H2,
        /** Plain SQL, for any other database. */
        STANDARD,
        /** PostgreSQL, MySQL or MariaDB behind ShardingSphere-JDBC. Ids are text, and every call is leased. */
        SHARDED
    }
}

package io.idem.r2dbc;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Settings under {@code idem.r2dbc}.
 *
 * @param enabled Whether records are kept in the table.
 * @param table Name of the table, with or without a schema.
 * @param initializeSchema When idem creates the table if it is missing.
 * @param purgeInterval Pause between purges of expired rows. 0 turns the purge off.
 */
@ConfigurationProperties("idem.r2dbc")
public record R2dbcStoreProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("idem_record") String table,
        @DefaultValue("embedded") InitializeSchema initializeSchema,
        @DefaultValue("1m") String purgeInterval) {

    public enum InitializeSchema {
        /** In H2 only. */
        EMBEDDED,
        ALWAYS,
        NEVER
    }
}

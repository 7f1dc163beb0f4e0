package io.idem.r2dbc;

import io.idem.IdempotencySetupException;
import io.idem.internal.store.Rehearsal;
import io.idem.internal.table.Dialect;
import io.idem.internal.table.H2Dialect;
import io.idem.internal.table.MariaDbDialect;
import io.idem.internal.table.PostgresDialect;
import io.idem.internal.table.Rows;
import io.idem.internal.table.Schema;
import io.idem.spi.Claim;
import io.idem.spi.StoreException;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.Wrapped;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.r2dbc.connection.init.ResourceDatabasePopulator;
import org.springframework.util.ClassUtils;

/** At start-up: finds the dialect, creates the table if asked to, and tries a claim in it. */
final class R2dbcSetup {

    private static final String STARTER = "r2dbc";

    /** Pools, drivers and Spring Boot's wrapper, which choose no database by their subscriber. */
    private static final Pattern PLAIN =
            Pattern.compile("(io\\.r2dbc|io\\.asyncer|org\\.mariadb|org\\.springframework\\.boot)\\..*");

    private R2dbcSetup() {}

    static Dialect run(R2dbcSessions sessions, R2dbcStoreProperties properties) {
        Schema.requirePlainName(properties.table(), STARTER);
        requireOneDatabase(sessions.application);
        Dialect dialect;
        try {
            dialect = sessions.apart(probe -> dialectOf((R2dbcSession) probe, properties.table()));
        } catch (StoreException e) {
            throw new IdempotencySetupException(
                    "idem cannot reach its database: "
                            + NestedExceptionUtils.getMostSpecificCause(e).getMessage(),
                    "Start the database, or correct the ConnectionFactory's settings.",
                    e);
        }
        Schema schema = new Schema(dialect, STARTER);
        if (properties.initializeSchema() == R2dbcStoreProperties.InitializeSchema.ALWAYS
                || (properties.initializeSchema() == R2dbcStoreProperties.InitializeSchema.EMBEDDED
                        && dialect instanceof H2Dialect)) {
            // Two nodes that start together may trip over each other. The check that follows decides.
            ResourceDatabasePopulator populator = new ResourceDatabasePopulator(schema.ddl());
            populator.setContinueOnError(true);
            populator.populate(sessions.application).block();
        }
        try {
            sessions.apart(schema::read);
        } catch (StoreException e) {
            throw schema.unreadable(e.getCause() instanceof SQLException cause ? cause : e);
        }
        try {
            sessions.apart(session -> ((R2dbcSession) session).rolledBack(schema::rehearse));
            sessions.keepSpareIf(() -> leadsToSameTable(dialect, sessions));
        } catch (StoreException e) {
            throw schema.refused(e, "");
        }
        return dialect;
    }

    /** Renewals and the purge have no subscriber, so they could not find a tenant's database. */
    private static void requireOneDatabase(ConnectionFactory factory) {
        for (Object layer = AopProxyUtils.getSingletonTarget(factory) instanceof ConnectionFactory target
                        ? target
                        : factory;
                layer instanceof ConnectionFactory;
                layer = layer instanceof Wrapped<?> wrapper ? wrapper.unwrap() : null) {
            Class<?> connecting = ClassUtils.getMethod(ClassUtils.getUserClass(layer), "create")
                    .getDeclaringClass();
            if (!Proxy.isProxyClass(connecting)
                    && !PLAIN.matcher(connecting.getName()).matches()) {
                throw new IdempotencySetupException(
                        "idem's ConnectionFactory is a " + connecting.getName()
                                + ", which may choose a database for each subscriber.",
                        "idem-starter-r2dbc needs a pool or a driver's factory as the primary one. For tenants' databases, use"
                                + " idem-starter-redis alone, with an IdempotencyTenantResolver.");
            }
        }
    }

    private static Dialect dialectOf(R2dbcSession probe, String table) throws SQLException {
        var server = probe.connection().getMetadata();
        String name = server.getDatabaseProductName() + " " + server.getDatabaseVersion();
        if (name.startsWith("PostgreSQL")) {
            return new PostgresDialect(table, probe);
        }
        if (name.startsWith("H2")) {
            return new H2Dialect(table);
        }
        if (name.contains("MariaDB") && !name.matches(".* (5\\.5\\.5-)?10\\.[0-5]\\..*")) {
            return new MariaDbDialect(table, probe);
        }
        throw new IdempotencySetupException(
                "idem-starter-r2dbc knows PostgreSQL, MariaDB 10.6 and later, and H2, but the database is " + name
                        + ".",
                "Use idem-starter-jdbc with a DataSource, or idem-starter-redis.");
    }

    /** A pool's own hooks may choose the schema, and a spare connection passes none of them. */
    private static boolean leadsToSameTable(Dialect dialect, R2dbcSessions sessions) {
        Rows own = new Rows(dialect, sessions::apart);
        Claim claim = Rehearsal.claim();
        own.claim(claim);
        try {
            return new Rows(dialect, sessions::onSpare).find(claim.id()).isPresent();
        } catch (StoreException e) {
            return false;
        } finally {
            own.release(claim.id(), claim.owner());
        }
    }
}

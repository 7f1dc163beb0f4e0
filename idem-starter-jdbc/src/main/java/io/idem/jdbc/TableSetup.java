package io.idem.jdbc;

import io.idem.IdempotencySetupException;
import io.idem.internal.store.Rehearsal;
import io.idem.jdbc.JdbcStoreProperties.Database;
import io.idem.spi.StoreException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** At start-up: finds the dialect, creates the table if asked to, and tries a claim in it. */
final class TableSetup {

    private static final Logger log = LoggerFactory.getLogger(TableSetup.class);

    private static final String DEFAULT_TABLE = "idem_record";

    private TableSetup() {}

    static Dialect run(DataSource dataSource, JdbcStoreProperties properties) {
        if (!properties.table().matches("\\w+(\\.\\w+)?")) {
            throw new IdempotencySetupException(
                    "idem.jdbc.table is '" + properties.table() + "', which is not a plain table name.",
                    "Use letters, digits and underscores, with a schema and a dot before them if needed.");
        }
        Routing routing = Routing.behind(dataSource);
        Dialect dialect = setUpHome(routing == null ? dataSource : routing.home, properties);
        if (routing != null) {
            routing.databases()
                    .filter(database -> database != routing.home)
                    .forEach(database -> setUpRouted(database, routing.nameOf(database), properties));
        }
        return dialect;
    }

    private static Dialect setUpHome(DataSource database, JdbcStoreProperties properties) {
        try (Connection connection = database.getConnection()) {
            Dialect dialect = prepare(connection, properties);
            check(connection, dialect);
            rehearse(connection, dialect);
            return dialect;
        } catch (SQLException e) {
            throw new IdempotencySetupException(
                    "idem cannot reach its database: " + e.getMessage(),
                    "Start the database, or correct the DataSource's settings.",
                    e);
        }
    }

    /** One tenant's trouble does not stop the others. Its calls are refused until it has a table. */
    private static void setUpRouted(DataSource database, String name, JdbcStoreProperties properties) {
        try (Connection connection = database.getConnection()) {
            read(connection, prepare(connection, properties));
        } catch (IdempotencySetupException unsafe) {
            throw unsafe;
        } catch (SQLException | RuntimeException e) {
            log.warn("idem cannot read its table in the routed database {}: {}", name, e.getMessage());
        }
    }

    private static Dialect prepare(Connection connection, JdbcStoreProperties properties) throws SQLException {
        DatabaseMetaData metadata = connection.getMetaData();
        boolean sharded = properties.dialect() == Database.SHARDED;
        if (!sharded
                && metadata.unwrap(DatabaseMetaData.class)
                        .getClass()
                        .getName()
                        .startsWith("org.apache.shardingsphere.")) {
            throw new IdempotencySetupException(
                    "idem's DataSource is ShardingSphere's, which cannot route the statements of this dialect.",
                    "Set idem.jdbc.dialect=sharded, under which every call is leased. Or mark a DataSource of one"
                            + " database with @IdempotencyDataSource.");
        }
        Database kind = properties.dialect() != null ? properties.dialect() : detect(metadata);
        String table = properties.table();
        Dialect dialect = Connections.committed(connection, probe -> dialectOf(kind, table, probe));
        boolean create =
                switch (properties.initializeSchema()) {
                    case ALWAYS -> true;
                    case NEVER -> false;
                    case EMBEDDED -> Vendor.isEmbedded(metadata);
                };
        if (create) {
            create(connection, dialect);
        }
        return dialect;
    }

    private static Dialect dialectOf(Database kind, String table, Session probe) throws SQLException {
        return switch (kind) {
            case POSTGRESQL -> new PostgresDialect(table, probe);
            case MYSQL -> new MySqlDialect(table, probe);
            case MARIADB -> new MariaDbDialect(table, probe);
            case H2 -> new H2Dialect(table);
            case STANDARD ->
                new StandardDialect(table, Vendor.of(probe.connection().getMetaData()));
            case SHARDED ->
                new ShardedDialect(dialectOf(detect(probe.connection().getMetaData()), table, probe));
        };
    }

    private static Database detect(DatabaseMetaData metadata) throws SQLException {
        String version = metadata.getDatabaseProductVersion();
        return switch (Vendor.of(metadata)) {
            case POSTGRESQL -> Database.POSTGRESQL;
            case H2 -> Database.H2;
            // MySQL's driver calls every server MySQL, and may put 5.5.5 before MariaDB's version.
            case MYSQL ->
                version.matches(".*TiDB.*|5\\.[67]\\..*|(5\\.5\\.5-)?10\\.[0-5]\\..*")
                        ? Database.STANDARD
                        : version.contains("MariaDB") ? Database.MARIADB : Database.MYSQL;
            default -> Database.STANDARD;
        };
    }

    private static void create(Connection connection, Dialect dialect) throws SQLException {
        String table = dialect.sql.table;
        String indexPrefix = table.substring(table.indexOf('.') + 1);
        String script = script(dialect).replace(DEFAULT_TABLE + " ", "\0 ").replace(DEFAULT_TABLE, indexPrefix);
        ResourceDatabasePopulator populator = new ResourceDatabasePopulator(
                new ByteArrayResource(script.replace("\0", table).getBytes(StandardCharsets.UTF_8)));
        // Two nodes that start together may trip over each other. The check that follows decides.
        populator.setContinueOnError(true);
        Connections.committed(connection, session -> {
            populator.populate(Pools.pastFilters(connection));
            return true;
        });
    }

    private static void check(Connection connection, Dialect dialect) {
        String table = dialect.sql.table;
        try {
            read(connection, dialect);
        } catch (SQLException e) {
            throw new IdempotencySetupException(
                    "idem cannot read its table " + table + ": " + e.getMessage(),
                    "Set idem.jdbc.initialize-schema=always, or add io/idem/jdbc/" + dialect.schema()
                            + " from idem-starter-jdbc"
                            + (dialect instanceof ShardedDialect ? ", with a text id," : "")
                            + " to your migrations:\n\n" + script(dialect),
                    e);
        }
    }

    /** Every kind of statement that a call or the purge sends, in a transaction that is rolled back. */
    private static void rehearse(Connection connection, Dialect dialect) {
        try {
            Connections.inOwnTransaction(connection, own -> {
                Session session = dialect.prepare(new Session(connection, true));
                Rehearsal.on(new Rows(dialect, new Rows.Connector() {
                    @Override
                    public <T> T run(Session.Work<T> work) {
                        try {
                            return work.on(session);
                        } catch (SQLException e) {
                            throw StoreException.notApplied("The statement has failed", e);
                        }
                    }
                }));
                dialect.lockExpired(session, 1);
                connection.rollback();
                return true;
            });
        } catch (SQLException | StoreException e) {
            throw new IdempotencySetupException(
                    "The database refuses idem's statements: "
                            + NestedExceptionUtils.getMostSpecificCause(e).getMessage(),
                    "Let the user select, insert, update and delete in " + dialect.sql.table
                            + ", on a server that takes writes."
                            + (dialect instanceof StandardDialect
                                    ? " Compare the table with io/idem/jdbc/" + dialect.schema() + "."
                                    : " If it lacks this dialect's locks or syntax, set idem.jdbc.dialect=standard."),
                    e);
        }
    }

    private static void read(Connection connection, Dialect dialect) throws SQLException {
        Connections.committed(connection, session -> {
            dialect.prepare(session)
                    .execute("SELECT " + dialect.sql.row + " FROM " + dialect.sql.table + " WHERE 1 = 0");
            return true;
        });
    }

    private static String script(Dialect dialect) {
        try {
            String ddl =
                    new ClassPathResource(dialect.schema(), Dialect.class).getContentAsString(StandardCharsets.UTF_8);
            return dialect instanceof ShardedDialect sharded ? sharded.adapt(ddl) : ddl;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

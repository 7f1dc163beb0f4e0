package io.idem.jdbc;

import io.idem.IdempotencySetupException;
import io.idem.internal.table.Dialect;
import io.idem.internal.table.H2Dialect;
import io.idem.internal.table.MariaDbDialect;
import io.idem.internal.table.PostgresDialect;
import io.idem.internal.table.Schema;
import io.idem.internal.table.Session;
import io.idem.jdbc.JdbcStoreProperties.Database;
import io.idem.spi.StoreException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** At start-up: finds the dialect, creates the table if asked to, and tries a claim in it. */
final class TableSetup {

    private static final Logger log = LoggerFactory.getLogger(TableSetup.class);

    private static final String STARTER = "jdbc";

    private TableSetup() {}

    static Dialect run(DataSource dataSource, JdbcStoreProperties properties) {
        Schema.requirePlainName(properties.table(), STARTER);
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
                new StandardDialect(
                        table, Vendor.of(JdbcSession.connectionOf(probe).getMetaData()));
            case SHARDED ->
                new ShardedDialect(
                        dialectOf(detect(JdbcSession.connectionOf(probe).getMetaData()), table, probe));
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
        ResourceDatabasePopulator populator = new ResourceDatabasePopulator(new Schema(dialect, STARTER).ddl());
        // Two nodes that start together may trip over each other. The check that follows decides.
        populator.setContinueOnError(true);
        Connections.committed(connection, session -> {
            populator.populate(Pools.pastFilters(connection));
            return true;
        });
    }

    private static void check(Connection connection, Dialect dialect) {
        try {
            read(connection, dialect);
        } catch (SQLException e) {
            throw new Schema(dialect, STARTER).unreadable(e);
        }
    }

    private static void rehearse(Connection connection, Dialect dialect) {
        Schema schema = new Schema(dialect, STARTER);
        try {
            Connections.inOwnTransaction(connection, own -> {
                schema.rehearse(new JdbcSession(connection, true));
                connection.rollback();
                return true;
            });
        } catch (SQLException | StoreException e) {
            throw schema.refused(
                    e,
                    dialect instanceof StandardDialect
                            ? " Compare the table with " + schema.resource() + "."
                            : " If it lacks this dialect's locks or syntax, set idem.jdbc.dialect=standard.");
        }
    }

    private static void read(Connection connection, Dialect dialect) throws SQLException {
        Connections.committed(connection, new Schema(dialect, STARTER)::read);
    }
}

package io.idem.testservers;

import java.sql.Connection;
import java.sql.Statement;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A PostgreSQL or MariaDB server that trades durability for speed. */
public final class DatabaseServer implements AutoCloseable {

    private static final String PASSWORD = UUID.randomUUID().toString();

    private static @Nullable DatabaseServer sharedPostgres;
    private static @Nullable DatabaseServer sharedMariadb;

    private final Server server;
    private final String scheme;
    private final String username;
    private final String systemDatabase;
    private final AtomicInteger databases = new AtomicInteger();
    private volatile boolean shared;

    private DatabaseServer(Server server, String scheme, String username, String systemDatabase) {
        this.server = server;
        this.scheme = scheme;
        this.username = username;
        this.systemDatabase = systemDatabase;
    }

    /** Returns the PostgreSQL server that all tests in this JVM share. */
    public static synchronized DatabaseServer postgres() {
        if (sharedPostgres == null) {
            sharedPostgres = startPostgres();
            sharedPostgres.shared = true;
        }
        return sharedPostgres;
    }

    /** Returns the MariaDB server that all tests in this JVM share. */
    public static synchronized DatabaseServer mariadb() {
        if (sharedMariadb == null) {
            sharedMariadb = startMariadb();
            sharedMariadb.shared = true;
        }
        return sharedMariadb;
    }

    /** Starts a server for the caller alone, with options such as {@code --lock_timeout=1s}. */
    public static DatabaseServer startPostgres(String... serverOptions) {
        return new DatabaseServer(Postgres.start(PASSWORD, serverOptions), "postgresql", Postgres.USER, "postgres");
    }

    /** Starts a server for the caller alone, with options such as {@code --innodb-rollback-on-timeout}. */
    public static DatabaseServer startMariadb(String... serverOptions) {
        return new DatabaseServer(Mariadb.start(PASSWORD, serverOptions), "mariadb", Mariadb.USER, "mysql");
    }

    public String host() {
        return server.host();
    }

    public int port() {
        return server.port();
    }

    /** Creates an empty database. Its user is the server's administrator. */
    public Database newDatabase() {
        String name = "test_" + databases.incrementAndGet();
        Unchecked.run(() -> {
            try (Connection connection = database(systemDatabase).connect();
                    Statement statement = connection.createStatement()) {
                statement.execute("CREATE DATABASE " + name);
            }
        });
        return database(name);
    }

    private Database database(String name) {
        String url = "jdbc:" + scheme + "://" + host() + ":" + port() + "/" + name;
        return new Database(url, username, PASSWORD, host(), port());
    }

    /** Stops a private server and deletes its files. A shared one stays up for the other tests. */
    @Override
    public void close() {
        if (!shared) {
            server.close();
        }
    }
}

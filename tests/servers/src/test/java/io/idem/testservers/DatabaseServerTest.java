package io.idem.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DatabaseServerTest {

    static Stream<DatabaseServer> servers() {
        return Stream.of(DatabaseServer.postgres(), DatabaseServer.mariadb());
    }

    @ParameterizedTest
    @MethodSource("servers")
    void everyDatabaseStartsEmpty(DatabaseServer server) throws SQLException {
        assertSeparate(server.newDatabase(), server.newDatabase());
    }

    @Test
    void everyInMemoryDatabaseStartsEmpty() throws SQLException {
        assertSeparate(Database.h2(), Database.h2());
    }

    @ParameterizedTest
    @MethodSource("servers")
    void aCommitWhoseReplyIsDroppedFailsAndStillCounts(DatabaseServer server) throws SQLException {
        Database database = server.newDatabase();
        execute(database, "CREATE TABLE orders (id INT)");
        try (TcpProxy proxy = TcpProxy.to(database.host(), database.port());
                Connection connection = database.via(proxy).connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            // A driver may send only the first COMMIT of a connection as text.
            statement.execute("DELETE FROM orders");
            connection.commit();
            statement.execute("INSERT INTO orders VALUES (1)");
            proxy.dropReplyTo("COMMIT");

            assertThatThrownBy(connection::commit).isInstanceOf(SQLException.class);
        }
        assertThat(query(database, "SELECT COUNT(*) FROM orders")).isEqualTo("1");
    }

    @Test
    void aPrivatePostgresTakesOptionsAndEndsWhenClosed() throws SQLException {
        Database database;
        try (DatabaseServer server = DatabaseServer.startPostgres("--lock_timeout=7s")) {
            database = server.newDatabase();
            assertThat(query(database, "SHOW lock_timeout")).isEqualTo("7s");
            assertThat(query(database, "SHOW max_connections")).isEqualTo("300");
        }
        assertThatThrownBy(database::connect).isInstanceOf(SQLException.class);
    }

    @Test
    void aPrivateMariadbTakesOptionsAndEndsWhenClosed() throws SQLException {
        Database database;
        try (DatabaseServer server = DatabaseServer.startMariadb("--innodb-lock-wait-timeout=7")) {
            database = server.newDatabase();
            assertThat(query(database, "SELECT @@innodb_lock_wait_timeout")).isEqualTo("7");
            assertThat(query(database, "SELECT @@max_connections")).isEqualTo("300");
        }
        assertThatThrownBy(database::connect).isInstanceOf(SQLException.class);
    }

    @Test
    void aMissingServerNamesTheLineThatInstallsIt() {
        assertThatThrownBy(() -> Programs.find("no-such-server", "its-package"))
                .hasMessageContaining("sudo apt-get install -y its-package");
    }

    private static void assertSeparate(Database first, Database second) throws SQLException {
        execute(first, "CREATE TABLE orders (id INT)");
        assertThat(query(first, "SELECT COUNT(*) FROM orders")).isEqualTo("0");
        assertThatThrownBy(() -> query(second, "SELECT COUNT(*) FROM orders")).isInstanceOf(SQLException.class);
    }

    private static void execute(Database database, String sql) throws SQLException {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static String query(Database database, String sql) throws SQLException {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            assertThat(rows.next()).isTrue();
            return rows.getString(1);
        }
    }
}

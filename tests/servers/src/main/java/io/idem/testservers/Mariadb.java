package io.idem.testservers;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** How to start MariaDB. */
final class Mariadb {

    static final String USER = "root";

    private static final String READY = "ready for connections";
    private static final String SMALL_LOG = "--innodb-log-file-size=16M";
    private static final List<String> TUNING = List.of(
            "--innodb-flush-log-at-trx-commit=0",
            "--innodb-doublewrite=0",
            "--debug-no-sync",
            SMALL_LOG,
            "--max-connections=300",
            "--character-set-server=utf8mb4",
            "--skip-name-resolve");

    private Mariadb() {}

    static Server start(String password, String... options) {
        List<String> arguments = Arguments.join(TUNING, options);
        return DockerServer.available()
                ? new DockerServer("mariadb:10.11", 3306, Map.of("MARIADB_ROOT_PASSWORD", password), arguments, READY)
                : startLocally(password, arguments);
    }

    private static Server startLocally(String password, List<String> arguments) {
        Path install = Programs.find("mariadb-install-db", "mariadb-server");
        Path mariadbd = Programs.find("mariadbd", "mariadb-server");
        TempFolder folder = TempFolder.create("mariadb");
        Path grants = ServerUser.own(folder.write(
                "grants.sql",
                "GRANT ALL ON *.* TO '" + USER + "'@'%' IDENTIFIED BY '" + password + "' WITH GRANT OPTION;\n"));
        ServerUser.own(folder.path());
        // A starting server deletes the temporary tables that it finds, so two must not share a tmpdir.
        List<String> files =
                List.of("--no-defaults", "--datadir=" + folder.resolve("data"), "--tmpdir=" + folder.path());
        List<String> setup =
                Arguments.join(files, "--skip-test-db", "--skip-name-resolve", "--debug-no-sync", SMALL_LOG);
        ChildProcess.runToEnd(ServerUser.command(install, setup), folder);

        int port = Ports.free();
        List<String> place = Arguments.join(
                files,
                "--port=" + port,
                "--bind-address=" + Ports.LOOPBACK,
                "--socket=" + folder.resolve("socket"),
                "--init-file=" + grants);
        return new LocalServer(
                ServerUser.command(mariadbd, Arguments.join(place, arguments)), folder, port, READY, "KILL");
    }
}

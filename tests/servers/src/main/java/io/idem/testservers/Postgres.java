package io.idem.testservers;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** How to start PostgreSQL. */
final class Postgres {

    static final String USER = "postgres";

    private static final String READY = "database system is ready to accept connections";
    private static final List<String> TUNING =
            List.of("--fsync=off", "--synchronous_commit=off", "--full_page_writes=off", "--max_connections=300");

    private Postgres() {}

    static Server start(String password, String... options) {
        List<String> arguments = Arguments.join(TUNING, options);
        return DockerServer.available()
                ? new DockerServer("postgres:15-alpine", 5432, Map.of("POSTGRES_PASSWORD", password), arguments, READY)
                : startLocally(password, arguments);
    }

    private static Server startLocally(String password, List<String> arguments) {
        Path initdb = Programs.find("initdb", "postgresql");
        Path postgres = Programs.find("postgres", "postgresql");
        TempFolder folder = TempFolder.create("postgres");
        Path passwordFile = ServerUser.own(folder.write("password", password));
        ServerUser.own(folder.path());
        String data = folder.resolve("data").toString();
        List<String> setup = List.of(
                "--pgdata=" + data,
                "--username=" + USER,
                "--pwfile=" + passwordFile,
                "--auth=password",
                "--encoding=UTF8",
                "--no-locale",
                "--no-sync");
        ChildProcess.runToEnd(ServerUser.command(initdb, setup), folder);

        int port = Ports.free();
        List<String> place = List.of(
                "-D", data, "--port=" + port, "--listen_addresses=" + Ports.LOOPBACK, "--unix_socket_directories=");
        // SIGKILL would leave the server's own children and its shared memory behind.
        return new LocalServer(
                ServerUser.command(postgres, Arguments.join(place, arguments)), folder, port, READY, "QUIT");
    }
}

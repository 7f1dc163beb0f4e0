package io.idem.testservers;

import java.util.List;
import java.util.function.BooleanSupplier;

/** One process of a {@link RedisGroup}. It is never a container, because the members tell clients their own ports. */
final class RedisNode {

    final Server server;

    RedisNode(String readyLine, String settings, String... options) {
        TempFolder folder = TempFolder.create("redis");
        int port = Ports.free();
        String place = "port %d\nbind %s\n".formatted(port, Ports.LOOPBACK);
        List<String> command = List.of(
                Programs.find("redis-server", "redis-server").toString(),
                folder.write("redis.conf", place + settings).toString());
        server = new LocalServer(Arguments.join(command, options), folder, port, readyLine, "KILL");
    }

    static RedisNode holdingKeys(String settings) {
        return new RedisNode("Ready to accept connections", "save \"\"\nrepl-diskless-sync-delay 0\n" + settings);
    }

    static void await(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > ChildProcess.PATIENCE.toNanos()) {
                throw new IllegalStateException("Waited in vain for " + what);
            }
            Unchecked.run(() -> Thread.sleep(50));
        }
    }

    String port() {
        return String.valueOf(server.port());
    }

    String address() {
        return server.host() + ":" + port();
    }

    String command(String... words) {
        return Unchecked.get(() -> RedisCommand.run(server.host(), server.port(), words));
    }

    boolean isMaster() {
        return command("ROLE").startsWith("master");
    }

    boolean followsAMaster() {
        return command("INFO", "replication").contains("master_link_status:up");
    }

    long keys() {
        return Long.parseLong(command("DBSIZE"));
    }
}

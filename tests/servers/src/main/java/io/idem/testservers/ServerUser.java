package io.idem.testservers;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.ArrayList;
import java.util.List;

/** Runs databases as "nobody" when the tests run as root, which PostgreSQL and MariaDB refuse. */
final class ServerUser {

    private static final boolean ROOT = "root".equals(System.getProperty("user.name"));

    private ServerUser() {}

    /** Hands a file or an empty folder over to the user. */
    static Path own(Path path) {
        if (ROOT) {
            Unchecked.run(() -> {
                UserPrincipal nobody =
                        path.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody");
                Files.setOwner(path, nobody);
            });
        }
        return path;
    }

    static List<String> command(Path program, List<String> arguments) {
        List<String> command = new ArrayList<>();
        if (ROOT) {
            // Unlike su, setpriv becomes the program, so signals reach the server itself.
            command.add(Programs.find("setpriv", "util-linux").toString());
            command.addAll(List.of("--reuid=nobody", "--regid=65534", "--clear-groups"));
        }
        command.add(program.toString());
        command.addAll(arguments);
        return command;
    }
}

package io.idem.testservers;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A folder that is deleted when it is closed, or else at exit. */
record TempFolder(Path path) implements AutoCloseable {

    static TempFolder create(String name) {
        TempFolder folder = new TempFolder(Unchecked.get(() -> Files.createTempDirectory("idem-" + name + "-")));
        AtExit.close(folder);
        return folder;
    }

    Path resolve(String name) {
        return path.resolve(name);
    }

    Path write(String name, String text) {
        return Unchecked.get(() -> Files.writeString(resolve(name), text));
    }

    @Override
    public void close() {
        if (!Files.exists(path)) {
            return;
        }
        Unchecked.run(() -> {
            try (Stream<Path> files = Files.walk(path)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.deleteIfExists(file);
                }
            }
        });
    }
}

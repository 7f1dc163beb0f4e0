package io.idem.testservers;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.Stream;

/** Finds programs on the PATH or where Debian puts them. */
final class Programs {

    private Programs() {}

    static Path find(String name, String debianPackage) {
        return Stream.concat(onPath(), debianFolders())
                .map(folder -> folder.resolve(name).toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> missing(name, debianPackage));
    }

    /** Finds a library in /usr/lib, or in an architecture's folder there. */
    static Path library(String name, String debianPackage) {
        return Stream.concat(
                        Stream.of(new File("/usr/lib")),
                        Stream.ofNullable(new File("/usr/lib").listFiles()).flatMap(Arrays::stream))
                .map(folder -> folder.toPath().resolve(name))
                .filter(Files::exists)
                .findFirst()
                .orElseThrow(() -> missing(name, debianPackage));
    }

    private static IllegalStateException missing(String name, String debianPackage) {
        return new IllegalStateException("The tests need " + name + ". Run: sudo apt-get install -y " + debianPackage);
    }

    private static Stream<Path> onPath() {
        return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .map(Path::of);
    }

    private static Stream<Path> debianFolders() {
        File[] versions = new File("/usr/lib/postgresql").listFiles();
        Stream<Path> postgres = Stream.ofNullable(versions)
                .flatMap(Arrays::stream)
                .sorted(Comparator.reverseOrder())
                .map(version -> version.toPath().resolve("bin"));
        return Stream.concat(Stream.of(Path.of("/usr/bin"), Path.of("/usr/sbin")), postgres);
    }
}

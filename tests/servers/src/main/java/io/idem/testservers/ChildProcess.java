package io.idem.testservers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** A process that writes its output to a file and ends at exit at the latest. */
final class ChildProcess implements AutoCloseable {

    /** Long enough for several Spring applications that start at once on two cores. */
    static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Process process;
    private final Path log;
    private final String stopSignal;

    ChildProcess(List<String> command, Path workingFolder, Path log, String stopSignal) {
        this.process = Unchecked.get(new ProcessBuilder(command)
                .directory(workingFolder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())::start);
        this.log = log;
        this.stopSignal = stopSignal;
        AtExit.close(this);
    }

    static void runToEnd(List<String> command, TempFolder folder) {
        try (ChildProcess child = new ChildProcess(command, folder.path(), folder.resolve("setup.log"), "KILL")) {
            if (child.awaitExit() != 0) {
                throw child.failure("Failed: " + String.join(" ", command));
            }
        }
    }

    long pid() {
        return process.pid();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    String output() {
        // Not readString, which fails on a character that is half written.
        return new String(Unchecked.get(() -> Files.readAllBytes(log)), UTF_8);
    }

    String awaitLine(String text, Duration timeout) {
        long start = System.nanoTime();
        while (true) {
            boolean ended = !process.isAlive();
            String output = output();
            String wholeLines = ended ? output : output.substring(0, output.lastIndexOf('\n') + 1);
            Optional<String> line =
                    wholeLines.lines().filter(each -> each.contains(text)).findFirst();
            if (line.isPresent()) {
                return line.get();
            }
            if (ended) {
                throw failure(
                        "The process ended with status " + process.exitValue() + " before it printed '" + text + "'");
            }
            if (System.nanoTime() - start > timeout.toNanos()) {
                throw failure("The process did not print '" + text + "' within " + timeout);
            }
            Unchecked.run(() -> Thread.sleep(20));
        }
    }

    int awaitExit() {
        if (!Unchecked.get(() -> process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS))) {
            throw failure("The process did not end within " + PATIENCE);
        }
        return process.exitValue();
    }

    void signal(String name) {
        if (!trySignal(name)) {
            throw failure("Could not send SIG" + name + ": the process has ended");
        }
    }

    /** Ends the process, frozen or not, and returns its exit status. */
    int stop(String signal) {
        if (trySignal(signal)) {
            trySignal("CONT");
        }
        return awaitExit();
    }

    @Override
    public void close() {
        stop(stopSignal);
    }

    private boolean trySignal(String name) {
        // The shell's own kill, because slim images have no /bin/kill.
        ProcessBuilder kill = new ProcessBuilder("sh", "-c", "kill -s " + name + " " + process.pid());
        return process.isAlive() && Unchecked.get(() -> kill.start().waitFor()) == 0;
    }

    private IllegalStateException failure(String message) {
        return new IllegalStateException(message + ". Its output:\n" + output());
    }
}

package io.idem.testservers;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Closes what tests left open, newest first, so that a process ends before its folder is deleted. */
final class AtExit {

    private static final Deque<AutoCloseable> open = new ConcurrentLinkedDeque<>();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(AtExit::closeAll, "test-servers-exit"));
    }

    private AtExit() {}

    static void close(AutoCloseable resource) {
        open.push(resource);
    }

    private static void closeAll() {
        for (AutoCloseable resource = open.poll(); resource != null; resource = open.poll()) {
            try {
                resource.close();
            } catch (Exception e) {
                System.err.println("Could not clean up after the tests: " + e);
            }
        }
    }
}

package io.idem.tests.support;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Holds the first thread that reaches a named point of a test's application, until the test lets it go. */
public final class Pause implements AutoCloseable {

    private static final Map<String, Pause> waiting = new ConcurrentHashMap<>();

    private final CountDownLatch reached = new CountDownLatch(1);
    private final CountDownLatch released = new CountDownLatch(1);

    private Pause() {}

    public static Pause at(String name) {
        Pause pause = new Pause();
        waiting.put(name, pause);
        return pause;
    }

    /** Called by the application. It returns at once unless a test has asked for a pause. */
    public static void point(String name) {
        Pause pause = waiting.remove(name);
        if (pause != null) {
            pause.reached.countDown();
            await(pause.released);
        }
    }

    public void awaitReached() {
        await(reached);
    }

    public void release() {
        released.countDown();
    }

    @Override
    public void close() {
        release();
    }

    private static void await(CountDownLatch latch) {
        try {
            if (!latch.await(60, TimeUnit.SECONDS)) {
                throw new AssertionError("Waited a minute for the other thread");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}

package io.idem.testservers;

import java.util.concurrent.Callable;

/** Spares tests the checked exceptions that they could only pass on. */
final class Unchecked {

    interface Action {
        void run() throws Exception;
    }

    private Unchecked() {}

    static <T> T get(Callable<T> action) {
        try {
            return action.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted", e);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static void run(Action action) {
        get(() -> {
            action.run();
            return true;
        });
    }
}

package io.idem.internal.store;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes that a store did not take, kept in a bounded queue until it does. */
public final class Backlog {

    private static final Logger log = LoggerFactory.getLogger(Backlog.class);

    static final long MAX_BYTES = 16L << 20;
    static final int BYTES_PER_WRITE = 1024;

    /** A claim that timed out may reach the store after its undoing, so "nothing to undo" is asked a few times. */
    private static final int UNDO_ROUNDS = 4;

    private record Write(BooleanSupplier finished, long bytes) {}

    private final Queue<Write> writes = new ConcurrentLinkedQueue<>();
    private final AtomicLong bytes = new AtomicLong();

    /** Keeps a write until the store answers it, with yes or no. Returns false if there is no room. */
    public boolean add(BooleanSupplier write, int resultBytes) {
        return offer(
                () -> {
                    var unused = write.getAsBoolean();
                    return true;
                },
                resultBytes);
    }

    /** Undoes a claim whose answer was lost. The step returns whether it found the claim. */
    public void undo(BooleanSupplier step) {
        int[] rounds = {0};
        // With no room the claim just lapses, which errs on the safe side.
        offer(() -> step.getAsBoolean() || ++rounds[0] == UNDO_ROUNDS, 0);
    }

    private boolean offer(BooleanSupplier finished, int resultBytes) {
        long size = (long) BYTES_PER_WRITE + resultBytes;
        // One write always fits, whatever idem.max-result-size allows.
        if (bytes.addAndGet(size) > Math.max(MAX_BYTES, size)) {
            bytes.addAndGet(-size);
            return false;
        }
        return writes.add(new Write(finished, size));
    }

    /** Tries the writes in turn. It stops at one that fails, and puts that last, so that it holds up no other. */
    public synchronized void retry() {
        for (int left = writes.size(); left > 0; left--) {
            // It stays queued while it is tried, so that the size never reads zero during an outage.
            Write write = writes.element();
            try {
                if (write.finished().getAsBoolean()) {
                    bytes.addAndGet(-write.bytes());
                } else {
                    writes.add(write);
                }
            } catch (RuntimeException | Error e) {
                writes.add(write);
                log.debug("The store still does not take a write", e);
                return;
            } finally {
                writes.remove();
            }
        }
    }

    /** Retries until nothing is left or the time is up. */
    public void drain(Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        for (retry(); size() > 0 && System.nanoTime() - deadline < 0; retry()) {
            Thread.sleep(100);
        }
    }

    public int size() {
        return writes.size();
    }
}

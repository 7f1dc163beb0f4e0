package io.idem.internal.http;

import io.idem.IdempotencyException.StoreUnavailable;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Limits the memory and disk space that all of a node's guarded requests and responses use together. */
public final class Buffers {

    /** Work on a body of fewer bytes than this needs no turn. */
    public static final int SMALL = 64 << 10;

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(30);
    private static final int KILOBYTE = 1024;

    /** The heap for bodies that are waiting. When it is used up, bodies go to temporary files. */
    final Budget memory;

    final Budget disk;
    /** The heap for taking fingerprints, and for storing results after their transaction. */
    public final Room work;

    /**
     * The heap for storing results inside their transaction. These calls hold a connection while they wait, and the
     * calls in {@link #work} may be waiting for a connection, so one shared room could deadlock.
     */
    public final Room inTransaction;

    public Buffers(long heapBytes, long diskBytes) {
        this.memory = new Budget(heapBytes / 16);
        this.disk = new Budget(diskBytes);
        this.work = new Room(heapBytes / 4);
        this.inTransaction = new Room(heapBytes / 4);
    }

    static final class Budget {

        private final AtomicLong left;

        private Budget(long bytes) {
            left = new AtomicLong(bytes);
        }

        boolean take(long bytes) {
            return left.getAndUpdate(before -> before >= bytes ? before - bytes : before) >= bytes;
        }

        void giveBack(long bytes) {
            left.addAndGet(bytes);
        }
    }

    /** A share of the heap for the copies that are made of a body on its way to a digest or a store. */
    public static final class Room {

        /** How many copies of a body may exist at once, counting those of a parser or a driver. */
        private static final int COPIES = 6;

        private final int kilobytes;
        private final Semaphore left;

        private Room(long bytes) {
            kilobytes = (int) Math.min(Integer.MAX_VALUE, bytes / KILOBYTE);
            left = new Semaphore(kilobytes, true);
        }

        public Turn requireTurn(long bodyBytes) {
            Turn turn = awaitTurn(bodyBytes);
            if (!turn.granted()) {
                throw new StoreUnavailable(
                        new TimeoutException("Large guarded requests have filled their share of the heap"));
            }
            return turn;
        }

        /** Waits until the body's copies fit. A body that is larger than the whole room gets the room to itself. */
        public Turn awaitTurn(long bodyBytes) {
            int wanted = bodyBytes < SMALL ? 0 : (int) Math.min(kilobytes, bodyBytes * COPIES / KILOBYTE);
            boolean granted = false;
            try {
                granted = wanted == 0 || left.tryAcquire(wanted, LONGEST_WAIT.toSeconds(), TimeUnit.SECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            return new Turn(granted, left, new AtomicInteger(granted ? wanted : 0));
        }
    }

    public record Turn(boolean granted, Semaphore room, AtomicInteger held) implements AutoCloseable {

        @Override
        public void close() {
            if (held.get() > 0) {
                room.release(held.getAndSet(0));
            }
        }
    }
}

package io.idem.internal.http;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Holds a body: in memory while the body is small and the node has room, and otherwise in a temporary file. */
public final class Spool {

    /**
     * This many bytes are always kept in memory, outside the budget. It is also the size of the file's write buffer.
     */
    public static final int ALWAYS_IN_MEMORY = 16 << 10;

    private static final int MOST_IN_MEMORY = 1 << 20;

    /** The node's temporary files are at their limit. */
    public static final class Full extends IOException {

        private static final long serialVersionUID = 1;

        public Full() {
            super("Guarded requests and responses have filled idem.http.max-spill-size");
        }
    }

    private final Buffers buffers;

    /** The bytes that follow the part in the file. Without a file, this is the whole body. */
    private byte[] tail = {};

    private int tailLength;
    private long inFile;

    /**
     * A file channel is not used, because an interrupt closes it, and because it keeps a native buffer for each thread.
     */
    private @Nullable RandomAccessFile file;

    private @Nullable File undeleted;

    public Spool(Buffers buffers) {
        this.buffers = buffers;
    }

    public synchronized long size() {
        return inFile + tailLength;
    }

    /** Takes over the array, which is shorter than {@link #ALWAYS_IN_MEMORY}, in place of a first write. */
    public synchronized void startWith(byte[] start) {
        tail = start;
        tailLength = start.length;
    }

    public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
        if (length > tail.length - tailLength && !grow((long) tailLength + length)) {
            spill(tail, 0, tailLength);
            tailLength = 0;
            resize(ALWAYS_IN_MEMORY);
            if (length > ALWAYS_IN_MEMORY) {
                spill(bytes, offset, length);
                return;
            }
        }
        System.arraycopy(bytes, offset, tail, tailLength, length);
        tailLength += length;
    }

    private boolean grow(long needed) {
        return file == null
                && needed <= MOST_IN_MEMORY
                && resize((int) Math.max(needed, Math.min(MOST_IN_MEMORY, 2L * tail.length)));
    }

    private boolean resize(int capacity) {
        int more = Math.max(capacity, ALWAYS_IN_MEMORY) - Math.max(tail.length, ALWAYS_IN_MEMORY);
        if (more != 0 && !buffers.memory.take(more)) {
            return false;
        }
        tail = capacity == tail.length ? tail : Arrays.copyOf(tail, capacity);
        return true;
    }

    private void spill(byte[] bytes, int offset, int length) throws IOException {
        if (file == null) {
            File path = Files.createTempFile("idem-", ".body").toFile();
            file = new RandomAccessFile(path, "rw");
            // The file is deleted while open, where the system allows that, so that a crash leaves no body behind.
            undeleted = path.delete() ? null : path;
        }
        if (!buffers.disk.take(length)) {
            throw new Full();
        }
        inFile += length;
        file.seek(inFile - length);
        file.write(bytes, offset, length);
    }

    /** Returns -1 at the end. */
    public synchronized int read(long position, byte[] into, int offset, int length) throws IOException {
        if (file != null && position < inFile) {
            file.seek(position);
            return file.read(into, offset, (int) Math.min(length, inFile - position));
        }
        if (position >= size()) {
            return length == 0 ? 0 : -1;
        }
        int count = (int) Math.min(length, size() - position);
        System.arraycopy(tail, (int) (position - inFile), into, offset, count);
        return count;
    }

    /**
     * Returns the whole body. The caller must not change the array, because a small body's array may be the spool's
     * own. That is safe for the spool, since a later write replaces a full array.
     */
    public synchronized byte[] toByteArray() {
        return inFile == 0 && tailLength == tail.length && tailLength < ALWAYS_IN_MEMORY
                ? tail
                : slice(0, Integer.MAX_VALUE);
    }

    /** Returns fewer bytes than asked for only at the end of the body. */
    public synchronized byte[] slice(long from, int length) {
        byte[] all = new byte[(int) Math.max(0, Math.min(length, size() - from))];
        try {
            for (int at = 0; at < all.length; ) {
                at += read(from + at, all, at, all.length - at);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return all;
    }

    /** Copies the body piece by piece, so that no lock is held while a slow client reads. */
    public void copyTo(OutputStream out) throws IOException {
        byte[] piece = new byte[(int) Math.max(1, Math.min(size(), ALWAYS_IN_MEMORY))];
        long at = 0;
        for (int count; (count = read(at, piece, 0, piece.length)) > 0; at += count) {
            out.write(piece, 0, count);
        }
    }

    public synchronized void clear() {
        tailLength = 0;
        resize(0);
        buffers.disk.giveBack(inFile);
        inFile = 0;
        RandomAccessFile open = file;
        file = null;
        try {
            if (open != null) {
                open.close();
            }
            if (undeleted != null) {
                Files.deleteIfExists(undeleted.toPath());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

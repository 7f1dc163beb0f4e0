package io.idem.internal.servlet;

import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** A body that waits for the commit: in memory while it is small enough to keep, and in a temporary file after. */
final class Spool {

    private final int memoryLimit;
    private final ByteArrayOutputStream memory = new ByteArrayOutputStream(0);
    private @Nullable FileChannel file;
    private OutputStream target = memory;

    Spool(int memoryLimit) {
        this.memoryLimit = memoryLimit;
    }

    void write(byte[] bytes, int offset, int length) throws IOException {
        if (file == null && length > memoryLimit - memory.size()) {
            file = FileChannel.open(
                    Files.createTempFile("idem-", ".body"),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
            target = new BufferedOutputStream(Channels.newOutputStream(file));
        }
        target.write(bytes, offset, length);
    }

    boolean isEmpty() {
        return file == null && memory.size() == 0;
    }

    /** Null if the body is too large to keep. */
    byte @Nullable [] toByteArray() {
        return file == null ? memory.toByteArray() : null;
    }

    void copyTo(OutputStream out) throws IOException {
        memory.writeTo(out);
        if (file != null) {
            target.flush();
            Channels.newInputStream(file.position(0)).transferTo(out);
        }
    }

    void clear() {
        memory.reset();
        target = memory;
        FileChannel open = file;
        file = null;
        try {
            if (open != null) {
                open.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

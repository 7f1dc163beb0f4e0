package io.idem.internal.servlet;

import io.idem.IdempotencyException.RequestTooLarge;
import jakarta.servlet.ReadListener;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A request whose body can be read by both the handler and the fingerprint. It does nothing until told to keep it. */
final class GuardedRequest extends HttpServletRequestWrapper {

    private int limit = -1;
    private byte @Nullable [] body;
    private @Nullable ServletInputStream stream;
    private @Nullable BufferedReader reader;

    GuardedRequest(HttpServletRequest request) {
        super(request);
    }

    /** The body is read when somebody first wants it, so that the application's interceptors can refuse it before. */
    void keepBody(int limit) {
        if (getContentLengthLong() > limit) {
            throw new RequestTooLarge("bytes", limit);
        }
        this.limit = limit;
    }

    /** Empty if the container has read it as a form. */
    byte[] body() throws IOException {
        boolean unread = body == null;
        byte[] bytes = body != null ? body : read();
        body = bytes;
        if (bytes.length > limit) {
            throw new RequestTooLarge("bytes", limit);
        }
        if (unread && bytes.length > 0 && Forms.isPostedForm(this)) {
            ParsedForm.slipUnder(this, bytes);
        }
        return bytes;
    }

    /** Reads at most one byte past the limit. */
    private byte[] read() throws IOException {
        ServletInputStream in = super.getInputStream();
        // A filter may have decompressed the body, so the declared length only sizes the first read.
        byte[] head = in.readNBytes((int) Math.max(0, Math.min(getContentLengthLong(), limit)));
        int next = in.read();
        if (next < 0) {
            return head;
        }
        byte[] tail = in.readNBytes(limit - head.length);
        return ByteBuffer.allocate(head.length + 1 + tail.length)
                .put(head)
                .put((byte) next)
                .put(tail)
                .array();
    }

    /** Reads a form before anybody asks for its fields, which leaves its bytes readable for a handler that checks them. */
    void takeForm() {
        try {
            if (limit >= 0 && Forms.isForm(this)) {
                body();
            }
        } catch (IOException e) {
            throw new UncheckedIOException("The request's body could not be read", e);
        }
    }

    @Override
    public ServletInputStream getInputStream() throws IOException {
        if (limit < 0) {
            return super.getInputStream();
        }
        if (stream == null) {
            stream = new KeptBody(body());
        }
        return stream;
    }

    @Override
    public BufferedReader getReader() throws IOException {
        if (limit < 0) {
            return super.getReader();
        }
        if (reader == null) {
            String encoding = Objects.toString(getCharacterEncoding(), StandardCharsets.ISO_8859_1.name());
            reader = new BufferedReader(new InputStreamReader(getInputStream(), encoding));
        }
        return reader;
    }

    @Override
    public @Nullable RequestDispatcher getRequestDispatcher(String path) {
        RequestDispatcher dispatcher = super.getRequestDispatcher(path);
        return dispatcher == null || Exchange.of(this) == null ? dispatcher : new HeldDispatcher(dispatcher);
    }

    private static final class KeptBody extends ServletInputStream {

        private final ByteArrayInputStream bytes;

        KeptBody(byte[] body) {
            bytes = new ByteArrayInputStream(body);
        }

        @Override
        public int read() {
            return bytes.read();
        }

        @Override
        public int read(byte[] into, int offset, int length) {
            return bytes.read(into, offset, length);
        }

        @Override
        public int available() {
            return bytes.available();
        }

        @Override
        public boolean isFinished() {
            return bytes.available() == 0;
        }

        @Override
        public boolean isReady() {
            return true;
        }

        @Override
        public void setReadListener(ReadListener listener) {
            throw new IllegalStateException("A guarded handler's body has been read already; read it as a stream");
        }
    }
}

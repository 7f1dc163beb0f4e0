package io.idem.internal.servlet;

import io.idem.IdempotencyException.RequestTooLarge;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.http.Buffers;
import io.idem.internal.http.Limits;
import io.idem.internal.http.Spool;
import jakarta.servlet.ReadListener;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A request whose body both the handler and the fingerprint can read. It passes everything through until {@link
 * #keepBody} is called.
 */
final class GuardedRequest extends HttpServletRequestWrapper {

    private static final int PIECE = 8192;

    private @Nullable Limits limits;
    private Runnable beforeLargeBodyIsRead = () -> {};
    private @Nullable Spool body;
    private @Nullable IOException unreadable;
    private Buffers.@Nullable Turn formsTurn;
    private @Nullable ServletInputStream stream;
    private @Nullable BufferedReader reader;

    GuardedRequest(HttpServletRequest request) {
        super(request);
    }

    /**
     * Starts keeping the body. The body is not read until somebody asks for it, so that the application's interceptors
     * can refuse the request first.
     */
    void keepBody(Limits limits, Runnable beforeLargeBodyIsRead) {
        if (getContentLengthLong() > limits.requestBytes()) {
            throw new RequestTooLarge("bytes", limits.requestBytes());
        }
        this.limits = limits;
        this.beforeLargeBodyIsRead = beforeLargeBodyIsRead;
    }

    /** Returns the body, which is empty if the container has already parsed it as a form. */
    Spool body() throws IOException {
        Limits within = Objects.requireNonNull(limits);
        Spool kept = body;
        if (kept == null) {
            kept = new Spool(within.buffers());
            body = kept;
            read(kept, within);
        }
        if (kept.size() > within.requestBytes()) {
            throw new RequestTooLarge("bytes", within.requestBytes());
        }
        if (unreadable instanceof Spool.Full) {
            throw new StoreUnavailable(unreadable);
        }
        if (unreadable != null) {
            throw unreadable;
        }
        return kept;
    }

    /** Reserves memory only for bytes that have arrived, and stops reading just past the size limit. */
    private void read(Spool into, Limits within) {
        try {
            ServletInputStream in = super.getInputStream();
            // A filter may have decompressed the body, so the declared length only sizes the first piece.
            into.startWith(in.readNBytes((int) Math.max(0, Math.min(getContentLengthLong(), PIECE))));
            int next = in.read();
            if (next >= 0) {
                byte[] piece = new byte[PIECE];
                piece[0] = (byte) next;
                for (int count = 1; count >= 0; count = into.size() <= within.requestBytes() ? in.read(piece) : -1) {
                    into.write(piece, 0, count);
                }
            }
            if (into.size() > 0 && into.size() <= within.requestBytes() && ServletForms.isPostedForm(this)) {
                // The form's fields stay on the heap until the request ends, so the turn lasts as long.
                Buffers.Turn turn = within.buffers().work.awaitTurn(into.size());
                formsTurn = turn;
                if (!turn.granted()) {
                    throw new Spool.Full();
                }
                ParsedForm.insertBeneath(this, into.toByteArray());
            }
        } catch (IOException e) {
            unreadable = e;
        }
    }

    /** Waits for room to work on the whole body. */
    Buffers.Turn awaitTurn() throws IOException {
        long size = body().size();
        return Objects.requireNonNull(limits).buffers().work.requireTurn(formsTurn != null ? 0 : size);
    }

    /**
     * Keeps a form's bytes before anybody asks for its fields. The container would consume the bytes in parsing them,
     * and a handler may need them to check a signature.
     */
    void keepForm() {
        try {
            if (limits != null && ServletForms.isForm(this)) {
                body();
            }
        } catch (IOException e) {
            throw new UncheckedIOException("The request's body could not be read", e);
        }
    }

    /** Lets the kept body be read from its start again. */
    void rewind() {
        stream = null;
        reader = null;
    }

    /** Frees the body's memory and temporary file at the end of the request. */
    void dropBody() {
        if (formsTurn != null) {
            formsTurn.close();
        }
        if (body != null) {
            body.clear();
        }
    }

    @Override
    public ServletInputStream getInputStream() throws IOException {
        if (limits == null) {
            return super.getInputStream();
        }
        ServletInputStream open = stream;
        if (open == null) {
            if (body().size() >= Buffers.SMALL) {
                beforeLargeBodyIsRead.run();
            }
            open = new KeptBody(body());
            stream = open;
        }
        return open;
    }

    @Override
    public BufferedReader getReader() throws IOException {
        if (limits == null) {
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

        private final Spool body;
        private long position;

        KeptBody(Spool body) {
            this.body = body;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            int count = body.read(position, into, offset, length);
            position += Math.max(0, count);
            return count;
        }

        @Override
        public int available() {
            return (int) Math.max(0, body.size() - position);
        }

        @Override
        public boolean isFinished() {
            return available() == 0;
        }

        @Override
        public boolean isReady() {
            return true;
        }

        @Override
        public void setReadListener(ReadListener listener) {
            throw new IllegalStateException(
                    "idem has already read the body of this guarded request. Read the body with blocking calls to its stream");
        }
    }
}

package io.idem.internal.servlet;

import io.idem.internal.http.Closing;
import io.idem.internal.http.Head;
import io.idem.internal.http.Limits;
import io.idem.internal.http.Spool;
import io.idem.internal.http.StoredResponse;
import io.idem.spi.Bytes;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A response that sends nothing to the client until it is released. The status and headers go to the real response,
 * which stays uncommitted. It passes everything through until {@link #hold} is called.
 */
final class HeldResponse extends HttpServletResponseWrapper {

    private static final @Nullable Method SEND_REDIRECT_6_1 = ClassUtils.getMethodIfAvailable(
            HttpServletResponse.class, "sendRedirect", String.class, int.class, boolean.class);

    private volatile @Nullable Spool body;
    private @Nullable Held stream;
    private @Nullable PrintWriter writer;
    private Closing closing = Closing.NONE;
    private @Nullable String closingText;
    private @Nullable Locale locale;
    private boolean flushed;
    private int keptLimit;

    HeldResponse(HttpServletResponse response) {
        super(response);
    }

    void hold(Limits limits) {
        body = new Spool(limits.buffers());
        keptLimit = limits.resultBytes();
    }

    /** Returns the size of the body, or zero if the body is too large to store. */
    long keptSize() {
        Spool held = body;
        return held == null || held.size() > keptLimit ? 0 : held.size();
    }

    /** Frees the body's memory and temporary file, whether the body has been sent or not. */
    void dropBody() {
        Spool held = body;
        if (held != null) {
            held.clear();
        }
    }

    Closing closing() {
        return closing;
    }

    /**
     * Returns the response to store, or null if the body is too large. Headers that were there before the handler are
     * left out, because the filters set them again on a replay.
     */
    @Nullable
    StoredResponse toStored(Head before, @Nullable Bytes checkedValue) {
        drainWriter();
        Spool held = body;
        if (held == null || held.size() > keptLimit) {
            return null;
        }
        Head head = Heads.of(this);
        // Containers turn the locale into a header only when they commit the response.
        if (locale != null) {
            head.headers().putIfAbsent(HttpHeaders.CONTENT_LANGUAGE, List.of(locale.toLanguageTag()));
        }
        String text = closing == Closing.NONE ? "" : Objects.toString(closingText, "");
        return StoredResponse.of(head, before, closing, text, checkedValue, held.toByteArray());
    }

    void replaceWith(StoredResponse stored) throws IOException {
        discard();
        Heads.apply(stored.head(), this);
        String text = stored.closingText();
        switch (stored.closing()) {
            case ERROR -> sendError(stored.head().status(), text.isEmpty() ? null : text);
            case REDIRECT -> sendRedirect(text, stored.head().status(), true);
            case NONE -> getOutputStream().write(stored.body().array());
        }
    }

    /** Forgets the body, and an error or a redirect. */
    void discard() {
        drainWriter();
        dropBody();
        closing = Closing.NONE;
        flushed = false;
    }

    /** Releases a complete response. Earlier flushes are ignored, so that the container can send it in one piece. */
    void releaseWhole() throws IOException {
        flushed = false;
        release();
    }

    /** Sends what was held, and passes all later writes through. */
    void release() throws IOException {
        drainWriter();
        sendHeld();
    }

    private void sendHeld() throws IOException {
        Spool held = body;
        if (held == null) {
            return;
        }
        body = null;
        try {
            if (closing == Closing.ERROR) {
                sendError(getStatus(), closingText);
            } else if (closing == Closing.REDIRECT && getStatus() == SC_FOUND) {
                super.sendRedirect(closingText);
            } else if (closing == Closing.REDIRECT) {
                sendRedirect(String.valueOf(closingText), getStatus(), true);
            } else if (held.size() > 0) {
                held.copyTo(super.getOutputStream());
                if (flushed) {
                    super.flushBuffer();
                }
            }
        } finally {
            held.clear();
        }
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        if (body == null) {
            return super.getOutputStream();
        }
        if (stream == null) {
            stream = new Held();
        }
        return stream;
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        if (body == null && writer == null) {
            return super.getWriter();
        }
        if (writer == null && stream != null) {
            // Containers rely on this exception to find out whether the stream or the writer is in use.
            throw new IllegalStateException("getOutputStream() has been called on this response");
        }
        if (writer == null) {
            // As a container does: taking the writer fixes the charset, and names it in the content type.
            String encoding = getCharacterEncoding();
            setCharacterEncoding(encoding);
            writer = new PrintWriter(new OutputStreamWriter(getOutputStream(), encoding));
        }
        return writer;
    }

    @Override
    public void flushBuffer() throws IOException {
        drainWriter();
        flushed = true;
        if (body == null) {
            super.flushBuffer();
        }
    }

    @Override
    public boolean isCommitted() {
        return (body != null && closing != Closing.NONE) || super.isCommitted();
    }

    @Override
    public void resetBuffer() {
        discard();
        super.resetBuffer();
    }

    @Override
    public void reset() {
        discard();
        writer = null;
        stream = null;
        locale = null;
        super.reset();
    }

    @Override
    public void setLocale(Locale locale) {
        this.locale = locale;
        super.setLocale(locale);
    }

    @Override
    public void sendError(int status) throws IOException {
        sendError(status, null);
    }

    @Override
    public void sendError(int status, @Nullable String message) throws IOException {
        if (body != null) {
            close(Closing.ERROR, status, message);
        } else if (message == null) {
            super.sendError(status);
        } else {
            super.sendError(status, message);
        }
    }

    @Override
    public void sendRedirect(String location) throws IOException {
        if (body != null) {
            close(Closing.REDIRECT, SC_FOUND, location);
        } else {
            super.sendRedirect(location);
        }
    }

    /** Overrides a method of Servlet 6.1, as do the next two methods. The code is compiled against Servlet 6.0. */
    public void sendRedirect(String location, int status, boolean clearBuffer) throws IOException {
        if (body == null && SEND_REDIRECT_6_1 != null) {
            ReflectionUtils.invokeMethod(SEND_REDIRECT_6_1, getResponse(), location, status, clearBuffer);
        } else if (body != null && clearBuffer && (status == SC_FOUND || SEND_REDIRECT_6_1 != null)) {
            close(Closing.REDIRECT, status, location);
        } else {
            setStatus(status);
            setHeader(HttpHeaders.LOCATION, location);
        }
    }

    public void sendRedirect(String location, int status) throws IOException {
        sendRedirect(location, status, true);
    }

    public void sendRedirect(String location, boolean clearBuffer) throws IOException {
        sendRedirect(location, SC_FOUND, clearBuffer);
    }

    private void close(Closing how, int status, @Nullable String text) {
        discard();
        setStatus(status);
        closing = how;
        closingText = text;
    }

    private void drainWriter() {
        if (writer != null) {
            boolean before = flushed;
            writer.flush();
            flushed = before;
        }
    }

    private final class Held extends ServletOutputStream {

        @Override
        public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            Spool held = body;
            if (held != null && closing != Closing.NONE) {
                return;
            }
            if (held == null) {
                real().write(bytes, offset, length);
            } else if (held.size() + length > keptLimit
                    && !TransactionSynchronizationManager.isActualTransactionActive()) {
                // The body is too large to store, and no commit is to come, so holding it gains nothing. From here on,
                // the handler also learns if the client leaves.
                sendHeld();
                real().write(bytes, offset, length);
            } else {
                held.write(bytes, offset, length);
            }
        }

        @Override
        public void flush() throws IOException {
            flushed = true;
            if (body == null && closing == Closing.NONE) {
                real().flush();
            }
        }

        private OutputStream real() throws IOException {
            return getResponse().getOutputStream();
        }

        @Override
        public boolean isReady() {
            return true;
        }

        @Override
        public void setWriteListener(WriteListener listener) {
            throw new IllegalStateException(
                    "idem holds the response of a guarded method back. Write the response with blocking calls to its stream");
        }
    }
}

package io.idem.testservers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A fault that a {@link TcpProxy} causes once. A test should check that it happened. */
public final class Trigger {

    private final String text;
    private final String bytes;
    private final boolean forwards;
    private final CountDownLatch fired = new CountDownLatch(1);

    Trigger(String text, boolean forwards) {
        if (text.isEmpty()) {
            throw new IllegalArgumentException("A trigger needs a text to look for");
        }
        this.text = text;
        this.bytes = new String(text.getBytes(UTF_8), ISO_8859_1);
        this.forwards = forwards;
    }

    /** Whether a client has sent the text. True before that client sees its connection fail. */
    public boolean fired() {
        return fired.getCount() == 0;
    }

    public void await() {
        if (!Unchecked.get(() -> fired.await(30, TimeUnit.SECONDS))) {
            throw new IllegalStateException("No client sent '" + text + "' within 30 seconds");
        }
    }

    /** Whether the text ends within the chunk. Both arguments hold one byte a character. */
    boolean matches(String before, String chunk) {
        return (before + chunk).indexOf(bytes, before.length() - bytes.length() + 1) >= 0;
    }

    boolean forwards() {
        return forwards;
    }

    void fire() {
        fired.countDown();
    }
}

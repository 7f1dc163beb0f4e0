package io.idem.internal.key;

import io.idem.spi.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** SHA-256 over parts, each after its length, so that no two lists of parts read the same. */
public final class Digest {

    /** Enough to tell two requests under one key apart, and half the room in a store. */
    static final int SHORT = 16;

    private final MessageDigest sha256 = sha256();

    public Digest add(String text) {
        return add(encode(text));
    }

    public Digest add(byte[] part) {
        return add(part, part.length);
    }

    Digest add(byte[] part, int length) {
        add(length);
        sha256.update(part, 0, length);
        return this;
    }

    /** For a part that comes in pieces, after its length. */
    void append(byte[] piece, int from, int to) {
        sha256.update(piece, from, to - from);
    }

    public Digest add(int number) {
        for (int shift = 24; shift >= 0; shift -= 8) {
            sha256.update((byte) (number >>> shift));
        }
        return this;
    }

    /** Reads the stream to its end, and closes it. */
    public Digest add(InputStream content) throws IOException {
        MessageDigest part = sha256();
        try (content) {
            content.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), part));
        }
        return add(part.digest());
    }

    public Bytes full() {
        return Bytes.of(sha256.digest());
    }

    public Bytes shortened() {
        return full().slice(0, SHORT);
    }

    /** UTF-8 turns every unpaired surrogate into "?", which would make two keys one. */
    private static byte[] encode(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                byte[] units = new byte[1 + 2 * text.length()];
                units[0] = (byte) 0xFF; // Starts no UTF-8 text.
                for (int unit = 0; unit < text.length(); unit++) {
                    units[1 + 2 * unit] = (byte) (text.charAt(unit) >> 8);
                    units[2 + 2 * unit] = (byte) text.charAt(unit);
                }
                return units;
            }
        }
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JDK has SHA-256", e);
        }
    }
}

package io.idem.internal.journal;

import io.idem.internal.rules.Note;
import io.idem.spi.Bytes;
import io.idem.spi.StoredRecord;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the random key of a step with {@code undoFor} in the step's own record, so that the key lives exactly as long as
 * the step. A running record has the key in its note. A done one has no note, so its result begins with {@code K} and the key.
 */
public final class StepResults {

    private static final byte WITH_KEY = 'K';
    private static final int HEAD = 1 + 36;

    private StepResults() {}

    public static @Nullable Bytes withKey(@Nullable String randomKey, @Nullable Bytes result) {
        if (randomKey == null) {
            return result;
        }
        byte[] rest = result == null ? new byte[0] : result.array();
        return Bytes.of(ByteBuffer.allocate(HEAD + rest.length)
                .put(WITH_KEY)
                .put(randomKey.getBytes(StandardCharsets.US_ASCII))
                .put(rest)
                .array());
    }

    /** Null if the step has the key that is computed from its call. */
    public static @Nullable String randomKeyOf(StoredRecord step) {
        Bytes stored = step.result();
        return stored != null && hasKey(stored)
                ? new String(stored.array(), 1, HEAD - 1, StandardCharsets.US_ASCII)
                : Note.of(step).randomKey();
    }

    /** Null if none was kept. */
    public static @Nullable Bytes resultOf(StoredRecord step) {
        Bytes stored = step.result();
        if (stored == null || !hasKey(stored)) {
            return stored;
        }
        return stored.length() == HEAD ? null : stored.slice(HEAD, stored.length());
    }

    private static boolean hasKey(Bytes stored) {
        return stored.length() >= HEAD && stored.array()[0] == WITH_KEY;
    }
}

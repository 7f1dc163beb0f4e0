package io.idem.internal.journal;

import io.idem.internal.rules.Note;
import io.idem.spi.Bytes;
import io.idem.spi.StoredRecord;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * What a step's record has in the place of a result. A step with {@code undoFor} keeps its random key there, so that the key
 * lives exactly as long as the step. While the step is open, its note has that key.
 *
 * @param randomKey null if the step has the key that is computed from its call
 * @param shape a digest of the fields that the value's classes had when it was stored; null if that is not to be checked
 * @param value null if none was kept
 */
public record StepResult(
        @Nullable String randomKey,
        @Nullable Bytes shape,
        @Nullable Bytes value) {

    private static final byte WITH_KEY = 'K';
    private static final byte WITH_KEY_AND_SHAPE = 'C';
    private static final int KEY_END = 1 + 36;
    private static final int SHAPE_END = KEY_END + 16;

    public static StepResult of(StoredRecord step) {
        Bytes stored = step.result();
        byte kind = stored == null || stored.length() < KEY_END ? 0 : stored.array()[0];
        if (stored == null || (kind != WITH_KEY && kind != WITH_KEY_AND_SHAPE)) {
            return new StepResult(Note.of(step).randomKey(), null, stored);
        }
        int start = kind == WITH_KEY ? KEY_END : SHAPE_END;
        return new StepResult(
                new String(stored.array(), 1, KEY_END - 1, StandardCharsets.US_ASCII),
                kind == WITH_KEY ? null : stored.slice(KEY_END, SHAPE_END),
                stored.length() > start ? stored.slice(start, stored.length()) : null);
    }

    public @Nullable Bytes toBytes() {
        if (randomKey == null) {
            return value;
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        bytes.write(shape == null ? WITH_KEY : WITH_KEY_AND_SHAPE);
        bytes.writeBytes(randomKey.getBytes(StandardCharsets.US_ASCII));
        bytes.writeBytes(shape == null ? new byte[0] : shape.array());
        bytes.writeBytes(value == null ? new byte[0] : value.array());
        return Bytes.of(bytes.toByteArray());
    }
}

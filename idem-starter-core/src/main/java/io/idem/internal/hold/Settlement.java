package io.idem.internal.hold;

import io.idem.internal.rules.Fate;
import io.idem.internal.rules.Note;
import io.idem.spi.Bytes;
import io.idem.spi.StoredRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record's last write.
 *
 * @param result for one that is done
 * @param note for one that is in doubt or unfinished; null to keep the note that it has. A freed record has
 *     {@link Note#FREED} here if it must leave a {@linkplain FreedKeys placeholder}
 */
public record Settlement(
        Fate fate, @Nullable Bytes result, @Nullable Note note) {

    public static final Settlement FREED = new Settlement(Fate.FREED, null, null);

    /** Leaves a record that has been taken over with the note that it had before. */
    public static Settlement restoring(StoredRecord takenOver) {
        return new Settlement(
                FreedKeys.isPlaceholder(takenOver) ? Fate.FREED : Fate.IN_DOUBT, null, Note.of(takenOver));
    }
}

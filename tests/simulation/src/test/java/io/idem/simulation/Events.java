package io.idem.simulation;

import io.idem.internal.rules.Note;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoredRecord;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Short texts for a failed history's events. */
final class Events {

    private Events() {}

    static String describe(Object value) {
        if (value instanceof Bytes id) {
            return id.hex().substring(0, 4);
        }
        if (value instanceof Claim claim) {
            String note = claim.note() == null
                    ? ""
                    : describe(Note.of(StoredRecord.running(claim, Instant.EPOCH, Instant.EPOCH)));
            return describe(claim.id()) + " " + claim.label().operation()
                    + (claim.dueAfter() == null ? "" : " due") + (claim.lease().isZero() ? " lapsed" : "")
                    + (claim.retention().equals(Claim.FOREVER) ? " for ever " : " ") + note;
        }
        if (value instanceof StoredRecord record) {
            return record.isDone() ? "done" : (record.isRunning() ? "running " : "lapsed ") + describe(Note.of(record));
        }
        if (value instanceof Note note) {
            return "(" + note.kind() + " " + note.standing() + " "
                    + note.progress().steps()
                    + (note.progress().undo().isUndoing() ? " undoing" : "")
                    + (note.forbidsBooking() ? " told no" : "") + ")";
        }
        if (value instanceof ClaimResult.Won won) {
            return won.mark() == null ? "won" : "won, and the mark is " + describe(won.mark());
        }
        if (value instanceof ClaimResult.Found found) {
            return "found " + describe(found.record());
        }
        if (value instanceof Optional<?> optional) {
            return optional.map(Events::describe).orElse("none");
        }
        return value instanceof List<?> list ? list.size() + " records" : String.valueOf(value);
    }
}

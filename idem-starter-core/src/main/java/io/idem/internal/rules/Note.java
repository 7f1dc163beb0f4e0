package io.idem.internal.rules;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a call that is not done has left behind, as its record or its mark keeps it. {@link NoteFormat} has its bytes.
 *
 * @param salted whether an operator has freed the call or step before, so that its step keys have a salt
 * @param randomKey for a step with {@code undoFor}, the key that its work gets
 * @param plan for a call with {@code finishAfter}, what the finisher needs
 * @param history what an operator reads about the call's tries and steps
 */
public record Note(
        Kind kind,
        Standing standing,
        List<String> effects,
        Progress progress,
        boolean salted,
        @Nullable String randomKey,
        @Nullable FinishPlan plan,
        History history) {

    public Note(Kind kind, Standing standing, List<String> effects, Progress progress, boolean salted) {
        this(kind, standing, effects, progress, salted, null, null, History.NONE);
    }

    /** Which record has the note. The last two are stored under the {@linkplain #twin twin} of the id that they speak for. */
    public enum Kind {
        /** The record of the call or the step itself. */
        RECORD,
        MARK,
        /** The record that keeps a step listed after its call has succeeded without it. */
        LEFT_OVER
    }

    /** What a record without a note says: nothing is known, so it is in doubt. */
    public static final Note NONE = new Note(Kind.RECORD, Standing.IN_DOUBT, List.of(), Progress.NONE, false);

    public static final Note FREED = new Note(Kind.RECORD, Standing.FREED, List.of(), Progress.NONE, true);

    /** Turns a call's id into its mark's, and back. */
    public static Bytes twin(Bytes id) {
        byte[] turned = id.array().clone();
        for (int i = 0; i < turned.length; i++) {
            turned[i] = (byte) ~turned[i];
        }
        return Bytes.of(turned);
    }

    /** A finished call's mark has its note as its result, so that the steps can still be found. */
    public static Note of(@Nullable StoredRecord record) {
        Bytes bytes = record == null ? null : record.isDone() ? record.result() : record.note();
        return bytes == null ? NONE : NoteFormat.read(bytes);
    }

    public Bytes toBytes() {
        return NoteFormat.write(this);
    }

    /** The claim with this note. A note that says nothing is left out. */
    public Claim addTo(Claim claim) {
        return equals(NONE) ? claim : claim.withNote(toBytes());
    }

    /** Whether its record speaks for the one under the twin of its id. */
    public boolean isOfTwin() {
        return kind != Kind.RECORD;
    }

    /** Whether it tells the finisher not to book. A finisher that has read the note before this one must not miss it. */
    public boolean forbidsBooking() {
        return plan != null && !plan.mayBook();
    }

    public Note with(Standing other) {
        return new Note(kind, other, effects, progress, salted, randomKey, plan, history);
    }

    public Note with(Progress other) {
        return new Note(kind, standing, effects, other, salted, randomKey, plan, history);
    }

    public Note with(History other) {
        return new Note(kind, standing, effects, progress, salted, randomKey, plan, other);
    }

    public Note as(Kind other) {
        return new Note(other, standing, effects, progress, salted, randomKey, plan, history);
    }

    public Note withRandomKey(@Nullable String other) {
        return new Note(kind, standing, effects, progress, salted, other, plan, history);
    }

    public Note withPlan(@Nullable FinishPlan other) {
        return new Note(kind, standing, effects, progress, salted, randomKey, other, history);
    }
}

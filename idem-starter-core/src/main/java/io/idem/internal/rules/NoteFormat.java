package io.idem.internal.rules;

import io.idem.spi.Bytes;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A note's bytes, which are part of the stored format. Release 0.2.0 reads as far as the steps' names and ignores the
 * rest. A note that it would misread begins with the byte 2, and its record is written in format 2, which it refuses.
 */
public final class NoteFormat {

    private static final int FORMAT_2 = 2;

    private static final int SALTED = 1;
    private static final int NEEDS_OPERATOR = 2;
    private static final int FREED = 4;
    private static final int HELD = 8;
    private static final int HAS_RIVAL = 16;

    // Each of these three says that a further part follows, in this order.
    private static final int UNDOS = 32;
    private static final int RANDOM_KEY = 64;
    private static final int PLAN = 128;

    private static final int MISREAD_BY_FORMAT_1 = SALTED | NEEDS_OPERATOR | FREED | HELD | UNDOS | RANDOM_KEY;

    private static final Map<Standing, Integer> STANDING_FLAGS =
            Map.of(Standing.NEEDS_OPERATOR, NEEDS_OPERATOR, Standing.FREED, FREED, Standing.HELD, HELD);

    private NoteFormat() {}

    /** The format of a record that has this note. */
    public static int ofRecordWith(@Nullable Bytes note) {
        return note != null && note.length() > 0 && note.array()[0] == FORMAT_2 ? FORMAT_2 : 1;
    }

    static Bytes write(Note note) {
        Progress progress = note.progress();
        int flags = flagsOf(note);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            if ((flags & MISREAD_BY_FORMAT_1) != 0) {
                out.writeByte(FORMAT_2);
            }
            out.writeByte(letterOf(note.kind()));
            out.writeBoolean(note.standing() == Standing.UNFINISHED);
            writeTexts(out, note.effects());
            writeTexts(out, progress.steps());
            boolean hasHistory = !note.history().equals(History.NONE);
            if (flags != 0 || hasHistory || !progress.equals(Progress.of(progress.steps()))) {
                out.writeByte(flags);
                writeProgress(out, progress);
            }
            if (note.randomKey() != null) {
                out.writeUTF(note.randomKey());
            }
            if (note.plan() != null) {
                writePlan(out, note.plan());
            }
            if (hasHistory) {
                writeHistory(out, note.history());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Bytes.of(bytes.toByteArray());
    }

    private static int flagsOf(Note note) {
        UndoState undo = note.progress().undo();
        return STANDING_FLAGS.getOrDefault(note.standing(), 0)
                | (note.salted() ? SALTED : 0)
                | (undo.hasRival() ? HAS_RIVAL : 0)
                | (undo.hasRandomKeys() ? UNDOS : 0)
                | (note.randomKey() != null ? RANDOM_KEY : 0)
                | (note.plan() != null ? PLAN : 0);
    }

    private static void writeProgress(DataOutputStream out, Progress progress) throws IOException {
        out.writeLong(progress.retention() == null ? 0 : progress.retention().toMillis());
        writeTexts(out, progress.skipped());
        writeTexts(out, progress.keys().keySet());
        for (Instant firstUse : progress.keys().values()) {
            out.writeLong(firstUse.toEpochMilli());
        }
        writeTexts(out, progress.waived());
        writeByName(out, progress.outerSteps());
        if (progress.undo().hasRandomKeys()) {
            out.writeShort(progress.undo().pending().size());
            for (UndoState.Pending undo : progress.undo().pending()) {
                out.writeUTF(undo.step());
                out.writeUTF(undo.key());
                out.writeUTF(undo.exception());
            }
        }
    }

    private static void writePlan(DataOutputStream out, FinishPlan plan) throws IOException {
        out.writeLong(plan.after().toMillis());
        out.writeLong(plan.retention().toMillis());
        out.writeLong(plan.since() == null ? 0 : plan.since().toEpochMilli());
        out.writeBoolean(plan.mayBook());
        out.writeInt(plan.invocation().length());
        out.write(plan.invocation().array());
    }

    private static void writeHistory(DataOutputStream out, History history) throws IOException {
        out.writeShort(history.entries().size());
        for (History.Entry entry : history.entries()) {
            out.writeByte(List.of(History.Kind.values()).indexOf(entry.kind()));
            out.writeLong(entry.at().toEpochMilli());
            out.writeUTF(entry.name());
            out.writeUTF(entry.detail());
        }
        out.writeInt(history.omitted());
        writeByName(out, history.providerKeys());
        writeByName(out, history.resultTypes());
        writeTexts(out, history.unsettled());
        writeTexts(out, history.needingOperator());
    }

    /** Bytes that are no note, such as a call's result, give {@link Note#NONE}. */
    static Note read(Bytes bytes) {
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes.array()))) {
            int first = in.readUnsignedByte();
            int letter = first == FORMAT_2 ? in.readUnsignedByte() : first;
            for (Note.Kind kind : Note.Kind.values()) {
                if (letterOf(kind) == letter) {
                    return readAfter(kind, in);
                }
            }
            return Note.NONE;
        } catch (IOException cutShort) {
            return Note.NONE;
        }
    }

    private static char letterOf(Note.Kind kind) {
        return switch (kind) {
            case RECORD -> 'N';
            case MARK -> 'M';
            case LEFT_OVER -> 'L';
        };
    }

    private static Note readAfter(Note.Kind kind, DataInputStream in) throws IOException {
        Standing standing = in.readBoolean() ? Standing.UNFINISHED : Standing.IN_DOUBT;
        List<String> effects = readTexts(in);
        List<String> steps = readTexts(in);
        if (in.available() == 0) {
            return new Note(kind, standing, effects, Progress.of(steps), false);
        }
        int flags = in.readUnsignedByte();
        for (Map.Entry<Standing, Integer> each : STANDING_FLAGS.entrySet()) {
            standing = (flags & each.getValue()) != 0 ? each.getKey() : standing;
        }
        Progress progress = readProgress(in, steps, flags);
        String randomKey = (flags & RANDOM_KEY) != 0 ? in.readUTF() : null;
        FinishPlan plan = (flags & PLAN) != 0 ? readPlan(in) : null;
        History history = in.available() > 0 ? readHistory(in) : History.NONE;
        return new Note(kind, standing, effects, progress, (flags & SALTED) != 0, randomKey, plan, history);
    }

    private static Progress readProgress(DataInputStream in, List<String> steps, int flags) throws IOException {
        long retention = in.readLong();
        List<String> skipped = readTexts(in);
        Map<String, Instant> keys = new LinkedHashMap<>();
        for (String name : readTexts(in)) {
            keys.put(name, Instant.ofEpochMilli(in.readLong()));
        }
        List<String> waived = readTexts(in);
        Map<String, String> outerSteps = readByName(in);
        List<UndoState.Pending> pending = new ArrayList<>();
        for (int left = (flags & UNDOS) != 0 ? in.readUnsignedShort() : 0; left > 0; left--) {
            pending.add(new UndoState.Pending(in.readUTF(), in.readUTF(), in.readUTF()));
        }
        UndoState undo = new UndoState((flags & UNDOS) != 0, (flags & HAS_RIVAL) != 0, List.copyOf(pending));
        return new Progress(
                steps, keys, outerSteps, skipped, waived, retention == 0 ? null : Duration.ofMillis(retention), undo);
    }

    private static FinishPlan readPlan(DataInputStream in) throws IOException {
        Duration after = Duration.ofMillis(in.readLong());
        Duration retention = Duration.ofMillis(in.readLong());
        long since = in.readLong();
        boolean mayBook = in.readBoolean();
        Bytes invocation = Bytes.of(in.readNBytes(in.readInt()));
        return new FinishPlan(invocation, after, retention, since == 0 ? null : Instant.ofEpochMilli(since), mayBook);
    }

    private static History readHistory(DataInputStream in) throws IOException {
        List<History.Entry> entries = new ArrayList<>();
        History.Kind[] kinds = History.Kind.values();
        for (int left = in.readUnsignedShort(); left > 0; left--) {
            int kind = in.readUnsignedByte();
            Instant at = Instant.ofEpochMilli(in.readLong());
            String name = in.readUTF();
            String detail = in.readUTF();
            // A later release may know more kinds, and must be able to run beside this one.
            if (kind < kinds.length) {
                entries.add(new History.Entry(kinds[kind], at, name, detail));
            }
        }
        return new History(
                List.copyOf(entries), in.readInt(), readByName(in), readByName(in), readTexts(in), readTexts(in));
    }

    private static void writeByName(DataOutputStream out, Map<String, String> values) throws IOException {
        writeTexts(out, values.keySet());
        for (String value : values.values()) {
            out.writeUTF(value);
        }
    }

    private static Map<String, String> readByName(DataInputStream in) throws IOException {
        Map<String, String> values = new LinkedHashMap<>();
        for (String name : readTexts(in)) {
            values.put(name, in.readUTF());
        }
        return values;
    }

    private static void writeTexts(DataOutputStream out, Collection<String> texts) throws IOException {
        out.writeShort(texts.size());
        for (String text : texts) {
            out.writeUTF(text);
        }
    }

    private static List<String> readTexts(DataInputStream in) throws IOException {
        List<String> texts = new ArrayList<>();
        for (int left = in.readUnsignedShort(); left > 0; left--) {
            texts.add(in.readUTF());
        }
        return List.copyOf(texts);
    }
}

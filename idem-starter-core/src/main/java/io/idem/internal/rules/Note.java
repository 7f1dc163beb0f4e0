package io.idem.internal.rules;

import io.idem.spi.Bytes;
import io.idem.spi.StoredRecord;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a call that is not done has left behind, as its record or its mark keeps it. Its bytes are part of the stored
 * format.
 *
 * @param isMark whether this is a mark's note, so that the call's id is the mark's with every bit turned
 * @param resumable whether nothing but steps stands, so that a retry may go on
 */
public record Note(boolean isMark, boolean resumable, List<String> effects, List<String> steps) {

    /** What a record without a note says: nothing is known, so it is in doubt. */
    public static final Note NONE = new Note(false, false, List.of(), List.of());

    private static final int OF_RECORD = 'N';
    private static final int OF_MARK = 'M';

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
        int kind = bytes == null ? 0 : bytes.array()[0];
        if (bytes == null || (kind != OF_RECORD && kind != OF_MARK)) {
            return NONE;
        }
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes.array(), 1, bytes.length()))) {
            return new Note(kind == OF_MARK, in.readBoolean(), readTexts(in), readTexts(in));
        } catch (IOException cutShort) {
            return NONE;
        }
    }

    public Bytes toBytes() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(isMark ? OF_MARK : OF_RECORD);
            out.writeBoolean(resumable);
            for (List<String> texts : List.of(effects, steps)) {
                out.writeShort(texts.size());
                for (String text : texts) {
                    out.writeUTF(text);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Bytes.of(bytes.toByteArray());
    }

    private static List<String> readTexts(DataInputStream in) throws IOException {
        List<String> texts = new ArrayList<>();
        for (int left = in.readUnsignedShort(); left > 0; left--) {
            texts.add(in.readUTF());
        }
        return List.copyOf(texts);
    }
}

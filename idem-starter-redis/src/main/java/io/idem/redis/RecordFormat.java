package io.idem.redis;

import io.idem.internal.store.StoredForms;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A record as one Redis string. The head is described in {@code record.lua}. The facts follow: fingerprint, audience,
 * caller and trace id, each after its length. Then a running record has its namespace, operation and key
 * in the same way, and its note, if any, as the rest. A done one drops those to save memory, and has a byte that says whether a result follows.
 */
final class RecordFormat {

    private RecordFormat() {}

    static byte[] running(Claim claim) {
        Label label = claim.label();
        byte[] note = claim.note() == null ? new byte[0] : claim.note().array();
        return facts(claim, List.of(utf8(label.namespace()), utf8(label.operation()), utf8(label.key())), note.length)
                .put(note)
                .array();
    }

    static byte[] done(Claim claim, @Nullable Bytes result) {
        ByteBuffer facts = facts(claim, List.of(), 1 + (result == null ? 0 : result.length()));
        return (result == null ? facts.put((byte) 0) : facts.put((byte) 1).put(result.array())).array();
    }

    /** @param reply the server's time, the string and its time to live */
    static StoredRecord read(Bytes id, List<Object> reply) {
        Instant now = Instant.ofEpochMilli((Long) reply.get(0));
        ByteBuffer in = ByteBuffer.wrap((byte[]) reply.get(1));
        StoredRecord.requireKnownFormat(in.get());
        boolean done = in.get() == 'd';
        UUID owner = StoredForms.owner(in);
        Instant created = time(in);
        Instant leaseEnd = time(in);
        time(in); // The token's expiry.
        Bytes fingerprint = Bytes.of(field(in));
        Bytes audience = Bytes.of(field(in));
        String caller = text(in);
        String traceId = text(in);
        Label label = done
                ? new Label("", "", "", caller, traceId)
                : new Label(text(in), text(in), text(in), caller, traceId);
        Bytes result = done && in.get() == 1 ? Bytes.of(take(in, in.remaining())) : null;
        Bytes note = !done && in.hasRemaining() ? Bytes.of(take(in, in.remaining())) : null;
        Instant expires = now.plusMillis((Long) reply.get(2));
        StoredRecord.State state = done ? StoredRecord.State.DONE : StoredRecord.State.CLAIMED;
        return new StoredRecord(
                id, owner, state, fingerprint, audience, label, result, note, created, leaseEnd, expires, now);
    }

    private static ByteBuffer facts(Claim claim, List<byte[]> more, int room) {
        List<byte[]> common = List.of(
                claim.fingerprint().array(),
                claim.audience().array(),
                utf8(claim.label().caller()),
                utf8(claim.label().traceId()));
        ByteBuffer out = ByteBuffer.allocate(size(common) + size(more) + room);
        common.forEach(field -> put(out, field));
        more.forEach(field -> put(out, field));
        return out;
    }

    /** A length below 128 takes one byte. A greater one takes two, with the top bit set. */
    private static void put(ByteBuffer out, byte[] field) {
        if (field.length >= 0x80) {
            out.put((byte) (0x80 | (field.length >> 8)));
        }
        out.put((byte) field.length).put(field);
    }

    private static int size(List<byte[]> fields) {
        int size = 0;
        for (byte[] field : fields) {
            size += (field.length < 0x80 ? 1 : 2) + field.length;
        }
        return size;
    }

    private static Instant time(ByteBuffer in) {
        return Instant.ofEpochMilli(((long) in.getChar() << 32) | Integer.toUnsignedLong(in.getInt()));
    }

    private static String text(ByteBuffer in) {
        return new String(field(in), StandardCharsets.UTF_8);
    }

    private static byte[] field(ByteBuffer in) {
        byte first = in.get();
        return take(in, first >= 0 ? first : ((first & 0x7F) << 8) | Byte.toUnsignedInt(in.get()));
    }

    private static byte[] take(ByteBuffer in, int length) {
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }

    static byte[] digits(long number) {
        return utf8(Long.toString(number));
    }

    static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}

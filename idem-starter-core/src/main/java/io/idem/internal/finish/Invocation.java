package io.idem.internal.finish;

import io.idem.spi.Bytes;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call of a method, as the finisher needs it. It has no credentials. Its bytes are part of the stored format: {@code I},
 * and then each component after its length.
 *
 * @param method the bean's and the method's name, which tell two methods of one operation apart
 * @param shape a digest of the method's parameters and of the classes in its arguments, by which a changed method is noticed
 * @param clientKey the key of the HTTP request, for a guarded service that the method calls
 * @param stepSeed what the call's step keys are made from
 * @param arguments each encoded as a result is
 */
public record Invocation(
        String method,
        Bytes shape,
        @Nullable String tenant,
        @Nullable String caller,
        @Nullable String issuer,
        @Nullable String clientKey,
        Bytes stepSeed,
        List<Bytes> arguments) {

    private static final int KIND = 'I';
    private static final int ABSENT = -1;

    public Bytes toBytes() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(KIND);
            writeText(out, method);
            write(out, shape);
            writeText(out, tenant);
            writeText(out, caller);
            writeText(out, issuer);
            writeText(out, clientKey);
            write(out, stepSeed);
            for (Bytes argument : arguments) {
                write(out, argument);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Bytes.of(bytes.toByteArray());
    }

    /** Null if the bytes are something else. */
    public static @Nullable Invocation from(Bytes bytes) {
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes.array()))) {
            if (in.readByte() != KIND) {
                return null;
            }
            String method = String.valueOf(readText(in));
            Bytes shape = read(in);
            String tenant = readText(in);
            String caller = readText(in);
            String issuer = readText(in);
            String clientKey = readText(in);
            Bytes stepSeed = read(in);
            List<Bytes> arguments = new ArrayList<>();
            while (in.available() > 0) {
                arguments.add(read(in));
            }
            return new Invocation(method, shape, tenant, caller, issuer, clientKey, stepSeed, List.copyOf(arguments));
        } catch (IOException cutShort) {
            return null;
        }
    }

    private static void write(DataOutputStream out, Bytes part) throws IOException {
        out.writeInt(part.length());
        out.write(part.array());
    }

    private static void writeText(DataOutputStream out, @Nullable String text) throws IOException {
        if (text == null) {
            out.writeInt(ABSENT);
        } else {
            write(out, Bytes.of(text.getBytes(StandardCharsets.UTF_8)));
        }
    }

    private static Bytes read(DataInputStream in) throws IOException {
        return Bytes.of(in.readNBytes(Math.max(0, in.readInt())));
    }

    private static @Nullable String readText(DataInputStream in) throws IOException {
        int length = in.readInt();
        return length < 0 ? null : new String(in.readNBytes(length), StandardCharsets.UTF_8);
    }
}

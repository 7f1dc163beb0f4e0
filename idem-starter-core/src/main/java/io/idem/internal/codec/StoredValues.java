package io.idem.internal.codec;

import io.idem.IdempotencyException.ResultNotKept;
import io.idem.codec.ResultCodec;
import io.idem.spi.Bytes;
import java.io.IOException;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ClassUtils;

/**
 * A return value as a record's result: one byte for its kind, then the codec's bytes.
 *
 * <p>idem's codecs have a mapper of their own, because the application's is tuned for its API: it may mask, round or
 * rename, and change from one release to the next. They write fields, not getters, and refuse a member that the class
 * no longer has, so that a replay is the whole value or none.
 */
public final class StoredValues {

    private static final Logger log = LoggerFactory.getLogger(StoredValues.class);
    private static final byte NULL = '0';
    private static final byte ENCODED = 'V';
    private static final byte WITH_CLASSES = 'T';

    private final @Nullable ResultCodec codec;

    /** Null where the application has a codec of its own, which answers for what it returns. */
    private final @Nullable JsonCodec json;

    private final long maxSize;

    /** A value that an operator has written as the codec would. */
    public record Written(String text) {}

    /** @param packages the application's own */
    public StoredValues(@Nullable ResultCodec codec, long maxSize, List<String> packages) {
        this.json = codec != null ? null : jackson(new NamedClasses(packages));
        this.codec = codec != null ? codec : json;
        this.maxSize = maxSize;
    }

    private static @Nullable JsonCodec jackson(NamedClasses classes) {
        ClassLoader loader = StoredValues.class.getClassLoader();
        if (ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", loader)) {
            return new Jackson3Codec(classes);
        }
        return ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", loader)
                ? new Jackson2Codec(classes)
                : null;
    }

    public boolean hasCodec() {
        return codec != null;
    }

    /**
     * Returns null if the value cannot be kept, as when it would not come back the same.
     *
     * @param type what it will be read back as; null if that is not known
     */
    public @Nullable Bytes encode(String operation, @Nullable Object value, @Nullable Type type) {
        if (value == null) {
            return Bytes.of(new byte[] {NULL});
        }
        try {
            Bytes result = value instanceof Written written
                    ? result(ENCODED, written.text().getBytes(StandardCharsets.UTF_8))
                    : json == null || type == null
                            ? result(ENCODED, requireCodec().encode(value))
                            : faithful(json, value, type);
            if (result.length() - 1 <= maxSize) {
                return result;
            }
            log.warn("A result of '{}' is not kept: it is past idem.max-result-size", operation);
        } catch (IOException | RuntimeException | StackOverflowError e) {
            // The codec's message may quote the result, which does not belong in a log.
            log.warn(
                    "A result of '{}' is not kept: its {} cannot be serialized and read back the same ({}). Return a record of"
                            + " your own, or an id.",
                    operation,
                    value.getClass(),
                    e instanceof Sameness.Differs ? e.getMessage() : e.getClass());
        }
        return null;
    }

    /**
     * Encodes a method's argument.
     *
     * @throws IOException if it is too large, or would not come back with all its fields. The message quotes no value
     */
    public Bytes encodeExactly(@Nullable Object value, Type type) throws IOException {
        if (value == null) {
            return Bytes.of(new byte[] {NULL});
        }
        try {
            Bytes encoded = json == null ? result(ENCODED, requireCodec().encode(value)) : faithful(json, value, type);
            if (encoded.length() - 1 <= maxSize) {
                Sameness.requireWhole(value, decode("an argument", encoded, type));
                return encoded;
            }
        } catch (Sameness.Differs e) {
            throw e;
        } catch (IOException | RuntimeException | StackOverflowError e) {
            throw new IOException("a " + value.getClass().getName() + " cannot be serialized and read back");
        }
        throw new IOException("a " + value.getClass().getName() + " is past idem.max-result-size");
    }

    /** Plain JSON where the declared type says enough, which every release can read. */
    private Bytes faithful(JsonCodec mapper, Object value, Type type) throws IOException {
        try {
            byte[] plain = mapper.encode(value);
            if (plain.length <= maxSize) {
                Sameness.require(value, mapper.decode(plain, type));
            }
            return result(ENCODED, plain);
        } catch (IOException | RuntimeException needsClasses) {
            byte[] typed = mapper.encodeWithClasses(value, type);
            Sameness.require(value, mapper.decodeWithClasses(typed, type));
            return result(WITH_CLASSES, typed);
        }
    }

    private static Bytes result(byte kind, byte[] encoded) {
        return Bytes.of(
                ByteBuffer.allocate(1 + encoded.length).put(kind).put(encoded).array());
    }

    /** Throws {@link ResultNotKept} if the result is no value of that type. */
    public @Nullable Object decode(String operation, Bytes result, Type type) {
        byte kind = result.array()[0];
        if (kind == NULL && !(type instanceof Class<?> plain && plain.isPrimitive())) {
            return null;
        }
        try {
            byte[] encoded = result.slice(1, result.length()).array();
            if (kind == ENCODED) {
                return requireCodec().decode(encoded, type);
            }
            if (kind == WITH_CLASSES && json != null) {
                return json.decodeWithClasses(encoded, type);
            }
        } catch (IOException | RuntimeException e) {
            log.warn(
                    "A stored value of '{}' cannot be read back as {}: {}",
                    operation,
                    type.getTypeName(),
                    e.getClass());
        }
        throw new ResultNotKept();
    }

    /** Says in a sentence why a result that an operator has given is no whole value of the type, or returns null. */
    public @Nullable String objectionTo(Bytes result, Type type) {
        byte[] text = result.slice(1, result.length()).array();
        if (json != null) {
            return new WholeValues(json).objectionTo(text, type);
        }
        try {
            return type == Object.class || Shapes.hasSomeValue(requireCodec().decode(text, type))
                    ? null
                    : "The result is empty. It must be a " + Shapes.describe(type) + ".";
        } catch (IOException | RuntimeException e) {
            return "The application's ResultCodec cannot read the result as a " + Shapes.describe(type) + ".";
        }
    }

    /** The stored value as a person can read it. Null if the result is no plain value, such as a response. */
    public static @Nullable String textOf(Bytes result) {
        byte kind = result.array()[0];
        if (kind == ENCODED || kind == WITH_CLASSES) {
            return new String(result.array(), 1, result.length() - 1, StandardCharsets.UTF_8);
        }
        return kind == NULL ? "null" : null;
    }

    private ResultCodec requireCodec() throws IOException {
        if (codec == null) {
            throw new IOException("There is no codec. Add Jackson, or a ResultCodec bean.");
        }
        return codec;
    }
}

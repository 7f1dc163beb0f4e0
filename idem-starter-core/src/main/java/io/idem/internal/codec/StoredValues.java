package io.idem.internal.codec;

import io.idem.IdempotencyException.ResultNotKept;
import io.idem.codec.ResultCodec;
import io.idem.spi.Bytes;
import java.io.IOException;
import java.lang.reflect.Type;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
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

    private final @Nullable ResultCodec codec;
    private final long maxSize;
    private final Set<Type> tried = ConcurrentHashMap.newKeySet();

    /** A value that an operator has written as the codec would. */
    public record Written(String text) {}

    public StoredValues(@Nullable ResultCodec codec, long maxSize) {
        this.codec = codec != null ? codec : jackson();
        this.maxSize = maxSize;
    }

    private static @Nullable ResultCodec jackson() {
        ClassLoader loader = StoredValues.class.getClassLoader();
        if (ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", loader)) {
            return new Jackson3Codec();
        }
        return ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", loader) ? new Jackson2Codec() : null;
    }

    public boolean hasCodec() {
        return codec != null;
    }

    /** Returns null if the value cannot be kept. */
    public @Nullable Bytes encode(String operation, @Nullable Object value) {
        if (value == null) {
            return Bytes.of(new byte[] {NULL});
        }
        try {
            byte[] encoded = value instanceof Written written
                    ? written.text().getBytes(StandardCharsets.UTF_8)
                    : requireCodec().encode(value);
            if (encoded.length > maxSize) {
                log.warn("A result of '{}' is not kept: it is past idem.max-result-size", operation);
                return null;
            }
            byte[] result = new byte[1 + encoded.length];
            result[0] = ENCODED;
            System.arraycopy(encoded, 0, result, 1, encoded.length);
            return Bytes.of(result);
        } catch (IOException | RuntimeException | StackOverflowError e) {
            log.warn("A result of '{}' is not kept: its {} cannot be serialized", operation, value.getClass(), e);
            return null;
        }
    }

    /** Reads a type's first value back, so that the log tells of a problem before a retry depends on it. */
    public void tryOnce(String operation, @Nullable Object value, Type type) {
        Bytes result = value != null && tried.add(type) ? encode(operation, value) : null;
        try {
            if (result != null) {
                decode(operation, result, type);
            }
        } catch (ResultNotKept unreadable) {
            log.warn("No retry can go on after '{}'. Have it return a record of your own, or an id.", operation);
        }
    }

    /** Throws {@link ResultNotKept} if the result is no value of that type. */
    public @Nullable Object decode(String operation, Bytes result, Type type) {
        byte kind = result.array()[0];
        if (kind == NULL && !(type instanceof Class<?> plain && plain.isPrimitive())) {
            return null;
        }
        try {
            if (kind == ENCODED) {
                return requireCodec().decode(result.slice(1, result.length()).array(), type);
            }
        } catch (IOException | RuntimeException e) {
            // The codec's message may quote the result, which does not belong in a log.
            log.warn("A result of '{}' cannot be read back as {}: {}", operation, type.getTypeName(), e.getClass());
        }
        throw new ResultNotKept();
    }

    private ResultCodec requireCodec() throws IOException {
        if (codec == null) {
            throw new IOException("There is no codec. Add Jackson, or a ResultCodec bean.");
        }
        return codec;
    }
}

package io.idem.internal.key;

import io.idem.spi.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.sql.Timestamp;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Currency;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.InputStreamSource;
import org.springframework.core.io.Resource;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Objects by value: fields by name, maps and sets in any order, files by their bytes. Class names and null fields do
 * not count, so that renaming a class or adding a field keeps the fingerprints of calls made before.
 */
public final class ValueFingerprint {

    /** Types whose {@code toString} is their value. */
    private static final List<Class<?>> TEXT_TYPES = List.of(
            CharSequence.class,
            Character.class,
            UUID.class,
            TemporalAccessor.class,
            TemporalAmount.class,
            ZoneId.class,
            Currency.class,
            Locale.class,
            URI.class,
            URL.class);

    private static final ClassValue<Boolean> IS_TEXT = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return TEXT_TYPES.stream().anyMatch(text -> text.isAssignableFrom(type));
        }
    };

    private static final ClassValue<Optional<List<Field>>> FIELDS = new ClassValue<>() {
        @Override
        protected Optional<List<Field>> computeValue(Class<?> type) {
            return readableFields(type);
        }
    };

    private final Canonical to = new Canonical(512);
    private final IdentityHashMap<Object, Integer> path = new IdentityHashMap<>(8);

    private ValueFingerprint() {}

    /** Throws {@link IllegalArgumentException} if some part of the value cannot be read by value. */
    public static Bytes of(@Nullable Object value) {
        ValueFingerprint fingerprint = new ValueFingerprint();
        fingerprint.write(value);
        Digest digest = new Digest().add("value");
        fingerprint.to.addTo(digest);
        return digest.shortened();
    }

    private void write(@Nullable Object value) {
        if (value == null || value instanceof Boolean) {
            to.scalar(Canonical.WORD, String.valueOf(value));
        } else if (value instanceof Enum<?> constant) {
            to.scalar(Canonical.TEXT, constant.name());
        } else if (value instanceof Number && isJdk(value.getClass())) {
            to.scalar(Canonical.NUMBER, value.toString());
        } else if (IS_TEXT.get(value.getClass())) {
            to.scalar(Canonical.TEXT, value.toString());
        } else if (value instanceof Timestamp timestamp) {
            write(timestamp.toInstant());
        } else if (value instanceof Date date) {
            writeDate(date);
        } else if (value instanceof Calendar calendar) {
            write(calendar.toInstant());
        } else if (value instanceof Optional<?> optional) {
            write(optional.orElse(null));
        } else if (value instanceof byte[] bytes) {
            to.scalar(Canonical.WORD, new Digest().add(bytes).full().hex());
        } else if (value instanceof ByteBuffer buffer) {
            byte[] bytes = new byte[buffer.remaining()];
            buffer.duplicate().get(bytes);
            write(bytes);
        } else if (value instanceof InputStreamSource file) {
            writeContent(file);
        } else if (path.containsKey(value)) {
            // A line that points back to its order.
            to.scalar(Canonical.WORD, "up " + (path.size() - path.get(value)));
        } else {
            path.put(value, path.size());
            writeComposite(value);
            path.remove(value);
        }
    }

    private void writeComposite(Object value) {
        if (Arguments.isMessage(value)) {
            write(Arguments.payloadOf(value));
        } else if (value instanceof Map<?, ?> map) {
            to.beginGroup();
            map.forEach((key, member) -> writeMember(Arrays.asList(key, member)));
            to.endGroup();
        } else if (value instanceof Set<?> set) {
            to.beginGroup();
            set.forEach(this::writeMember);
            to.endGroup();
        } else if (value instanceof Collection<?> list) {
            to.beginList();
            list.forEach(this::write);
            to.endList();
        } else if (value.getClass().isArray()) {
            writeComposite(Arrays.asList(ObjectUtils.toObjectArray(value)));
        } else {
            writeFields(value);
        }
    }

    private void writeMember(@Nullable Object member) {
        to.beginMember();
        write(member);
        to.endKey();
    }

    private void writeFields(Object value) {
        to.beginGroup();
        for (Field field : FIELDS.get(value.getClass()).orElseThrow(() -> unreadable(value))) {
            Object member = ReflectionUtils.getField(field, value);
            if (member != null) {
                to.member(field.getName());
                write(member);
            }
        }
        to.endGroup();
    }

    @SuppressWarnings("JavaUtilDate") // java.sql.Date has no toInstant().
    private void writeDate(Date date) {
        to.scalar(Canonical.NUMBER, Long.toString(date.getTime()));
    }

    private void writeContent(InputStreamSource file) {
        if (file instanceof Resource resource && resource.isOpen()) {
            throw unreadable(file);
        }
        try {
            to.scalar(
                    Canonical.WORD,
                    new Digest().add(file.getInputStream()).full().hex());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + file + " for its fingerprint", e);
        }
    }

    /** Empty for a class whose fields are not its value: the JDK's own, lambdas and proxies. */
    private static Optional<List<Field>> readableFields(Class<?> type) {
        String name = type.getName();
        boolean proxy = Proxy.isProxyClass(type) || name.contains("$$") || name.contains("$HibernateProxy");
        if (proxy || type.isSynthetic() || type.isAnonymousClass() || isJdk(type)) {
            return Optional.empty();
        }
        List<Field> fields = new ArrayList<>();
        ReflectionUtils.doWithFields(
                type,
                fields::add,
                field -> !field.isSynthetic()
                        && !Modifier.isStatic(field.getModifiers())
                        && !Modifier.isTransient(field.getModifiers()));
        return fields.stream().allMatch(Field::trySetAccessible) ? Optional.of(fields) : Optional.empty();
    }

    private static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null || loader == ClassLoader.getPlatformClassLoader();
    }

    private static IllegalArgumentException unreadable(Object value) {
        return new IllegalArgumentException("idem cannot compare a "
                + value.getClass().getName() + " by value. Set 'fingerprint' to the values that a repeat must match.");
    }
}

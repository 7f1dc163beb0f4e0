package io.idem.internal.key;

import io.idem.spi.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.InputStreamSource;
import org.springframework.core.io.Resource;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Objects by value: fields by name, maps and sets in any order, files by their bytes. Class names and null fields do
 * not count, so that renaming a class or adding a null field keeps the fingerprints of calls made before.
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

    private static final int MAX_TRIES = 4096;
    private static final long MAX_TRIED_WORK = 32L << 20;

    /** About how many bytes were digested. */
    private long work;

    private final Canonical to = new Canonical(512);
    private final IdentityHashMap<Object, Integer> path = new IdentityHashMap<>(8);

    private final Set<Field> leftOut;

    /** By field, in the order met, whether it is empty in every object that has it. Null unless that is asked. */
    private @Nullable Map<Field, Boolean> alwaysEmpty;

    private ValueFingerprint(Set<Field> leftOut) {
        this.leftOut = leftOut;
    }

    /** Throws {@link IllegalArgumentException} if some part of the value cannot be read by value. */
    public static Bytes of(@Nullable Object value) {
        return new ValueFingerprint(Set.of()).digest(value);
    }

    /**
     * Whether the value had this fingerprint before its classes got some of the fields that are empty in it. A digest does
     * not say which, so the likely choices are tried, for as long as is cheap.
     */
    public static boolean hadBefore(@Nullable Object value, Bytes earlier) {
        ValueFingerprint whole = new ValueFingerprint(Set.of());
        Map<Field, Boolean> fields = new LinkedHashMap<>();
        whole.alwaysEmpty = fields;
        whole.digest(value);
        List<Field> empty = fields.keySet().stream()
                .filter(field -> fields.getOrDefault(field, false))
                .toList();
        return likelyAdded(empty)
                .limit(Math.max(1, Math.min(MAX_TRIES, MAX_TRIED_WORK / whole.work)))
                .anyMatch(added -> new ValueFingerprint(added).digest(value).equals(earlier));
    }

    /** All of them, the last few, and then each choice of one, two and so on. */
    private static Stream<Set<Field>> likelyAdded(List<Field> empty) {
        Stream<List<Field>> last = IntStream.range(0, empty.size()).mapToObj(from -> empty.subList(from, empty.size()));
        List<List<Field>> choices = new ArrayList<>(List.of(List.of()));
        for (int i = 0; i < choices.size() && choices.size() < MAX_TRIES; i++) {
            List<Field> smaller = choices.get(i);
            int next = smaller.isEmpty() ? 0 : empty.indexOf(smaller.get(smaller.size() - 1)) + 1;
            empty.subList(next, empty.size())
                    .forEach(field -> choices.add(
                            Stream.concat(smaller.stream(), Stream.of(field)).toList()));
        }
        return Stream.concat(last, choices.stream().skip(1)).map(Set::copyOf);
    }

    private Bytes digest(@Nullable Object value) {
        write(value);
        Digest digest = new Digest().add("value");
        to.addTo(digest);
        return digest.shortened();
    }

    /** What a field holds when the sender has never heard of it. A boxed zero was sent. */
    private static boolean isEmpty(Field field, Object member) {
        return field.getType().isPrimitive()
                ? member.equals(Array.get(Array.newInstance(field.getType(), 1), 0))
                : ObjectUtils.isEmpty(member);
    }

    private void write(@Nullable Object value) {
        work += value instanceof CharSequence text
                ? 32 + text.length()
                : value instanceof byte[] bytes ? 32 + bytes.length : 32;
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
            if (member != null && alwaysEmpty != null) {
                alwaysEmpty.merge(field, isEmpty(field, member), Boolean::logicalAnd);
            }
            if (member != null && !leftOut.contains(field)) {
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
        // A file is not read again and again.
        work += MAX_TRIED_WORK / 8;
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

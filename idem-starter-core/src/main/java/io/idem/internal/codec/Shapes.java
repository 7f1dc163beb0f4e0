package io.idem.internal.codec;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/**
 * Describes the application's classes that a value is made of. A codec fills a field that a later deployment has added with
 * null or zero, and says nothing. The description then differs, so that no method runs with a value that nobody has sent.
 */
public final class Shapes {

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(
                    type,
                    fields::add,
                    field -> !field.isSynthetic()
                            && (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
                            && !field.getDeclaringClass().getName().startsWith("java.")
                            && field.trySetAccessible());
            return List.copyOf(fields);
        }
    };

    private Shapes() {}

    /** The name and the type of each field that occurs in the values. Packages are left out, so a class may move. */
    public static SortedSet<String> of(List<?> values) {
        SortedSet<String> shape = new TreeSet<>();
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Deque<Object> left = new ArrayDeque<>();
        addAll(left, values);
        while (!left.isEmpty()) {
            Object value = left.pop();
            if (seen.add(value)) {
                addAll(left, partsOf(value, shape));
            }
        }
        return shape;
    }

    /** The type for a person to read, such as {@code Charge(String id, long cents)}. */
    public static String describe(Type type) {
        Class<?> raw = ResolvableType.forType(type).toClass();
        List<Field> fields = raw.isEnum() ? List.of() : FIELDS.get(raw);
        return fields.isEmpty()
                ? shortName(type)
                : fields.stream()
                        .map(field -> shortName(field.getGenericType()) + " " + field.getName())
                        .collect(Collectors.joining(", ", shortName(type) + "(", ")"));
    }

    /** False for null, and for an object whose fields are all null or zero. */
    static boolean hasSomeValue(@Nullable Object value) {
        List<Field> fields = value == null ? List.of() : FIELDS.get(value.getClass());
        return value != null
                && (fields.isEmpty()
                        || fields.stream()
                                .anyMatch(field -> !Objects.equals(
                                        ReflectionUtils.getField(field, value),
                                        Array.get(Array.newInstance(field.getType(), 1), 0))));
    }

    private static String shortName(Type type) {
        return type.getTypeName().replaceAll("[\\w.$]*[.$]", "");
    }

    private static Collection<?> partsOf(Object value, Set<String> shape) {
        if (value instanceof Collection<?> elements) {
            return elements;
        }
        if (value instanceof Map<?, ?> map) {
            return List.of(map.keySet(), map.values());
        }
        if (value instanceof Object[] array) {
            return Arrays.asList(array);
        }
        if (value instanceof Optional<?> optional) {
            return optional.stream().toList();
        }
        List<@Nullable Object> parts = new ArrayList<>();
        // A constant is stored by its name, and a JSON tree as its text.
        if (!(value instanceof Enum<?> || Sameness.isJsonTree(value.getClass()))) {
            for (Field field : FIELDS.get(value.getClass())) {
                shape.add(field.getDeclaringClass().getSimpleName() + "." + field.getName() + " "
                        + field.getType().getSimpleName());
                parts.add(ReflectionUtils.getField(field, value));
            }
        }
        return parts;
    }

    private static void addAll(Deque<Object> left, Collection<?> values) {
        for (Object value : values) {
            if (value != null) {
                left.push(value);
            }
        }
    }
}

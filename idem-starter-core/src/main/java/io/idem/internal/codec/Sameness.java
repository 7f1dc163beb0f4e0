package io.idem.internal.codec;

import com.fasterxml.jackson.annotation.JsonBackReference;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * Compares a value with what a replay would get, field by field and class by class. A list, a set or a map may come back
 * as another of its kind, and what the application has told Jackson to leave out does not count.
 */
final class Sameness {

    /** Names a class, and never a value. */
    static final class Differs extends IOException {

        private static final long serialVersionUID = 1;

        Differs(@Nullable Object original, @Nullable Object copy, @Nullable Field field) {
            super("a " + classOf(original) + " in "
                    + (field == null
                            ? "it"
                            : "the field " + field.getDeclaringClass().getSimpleName() + "." + field.getName())
                    + " would come back as " + (copy == null ? "null" : "another " + classOf(copy)));
        }

        private static String classOf(@Nullable Object value) {
            return value == null ? "null" : value.getClass().getName();
        }
    }

    /** Empty for a class whose fields are closed to reflection, as the JDK's are. */
    private static final class Fields extends ClassValue<Optional<List<Field>>> {

        private final boolean withIgnored;

        Fields(boolean withIgnored) {
            this.withIgnored = withIgnored;
        }

        @Override
        protected Optional<List<Field>> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(
                    type,
                    fields::add,
                    field -> !field.isSynthetic()
                            && (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
                            && (withIgnored || !isIgnored(type, field))
                            // A container's elements are compared as such, and what a subclass adds by its fields.
                            && !(isContainer(type) && isInterchangeable(field.getDeclaringClass())));
            return !type.getName().startsWith("java.") && fields.stream().allMatch(Field::trySetAccessible)
                    ? Optional.of(fields)
                    : Optional.empty();
        }
    }

    private static final Fields OF_RESULTS = new Fields(false);
    private static final Fields ALL = new Fields(true);

    private final Fields compared;
    private final Set<Object> path = Collections.newSetFromMap(new IdentityHashMap<>());
    private @Nullable Object differing;
    private @Nullable Object differingCopy;
    private @Nullable Field differingField;

    private Sameness(Fields compared) {
        this.compared = compared;
    }

    static void require(Object original, @Nullable Object copy) throws Differs {
        new Sameness(OF_RESULTS).check(original, copy);
    }

    /** Here the fields count too that Jackson is told to leave out. A method must not run without one of its arguments' fields. */
    static void requireWhole(Object original, @Nullable Object copy) throws Differs {
        new Sameness(ALL).check(original, copy);
    }

    private void check(Object original, @Nullable Object copy) throws Differs {
        if (!same(original, copy)) {
            throw new Differs(differing, differingCopy, differingField);
        }
    }

    static boolean isJsonTree(Class<?> type) {
        return type.getName().contains(".jackson.databind.node.");
    }

    private boolean same(@Nullable Object original, @Nullable Object copy) {
        // A line may point back to its order.
        if (original == copy || (original != null && !path.add(original))) {
            return true;
        }
        boolean same = original != null && copy != null && sameContent(original, copy);
        path.remove(original);
        if (!same && differing == null && differingCopy == null) {
            differing = original;
            differingCopy = copy;
        }
        return same;
    }

    private boolean sameContent(Object original, Object copy) {
        Class<?> type = original.getClass();
        boolean container = isContainer(type);
        if (!(container && isInterchangeable(type))
                && (type != copy.getClass()
                        || (container && !sameFields(compared.get(type).orElse(List.of()), original, copy)))) {
            return false;
        }
        if (original instanceof Calendar calendar) {
            return calendar.toInstant().equals(((Calendar) copy).toInstant());
        }
        if (original instanceof Map<?, ?> map) {
            return copy instanceof Map<?, ?> other
                    && sameInAnyOrder(map.keySet(), other.keySet())
                    && map.entrySet().stream().allMatch(entry -> same(entry.getValue(), other.get(entry.getKey())));
        }
        if (original instanceof Set<?> set) {
            return copy instanceof Collection<?> other && sameInAnyOrder(set, other);
        }
        if (original instanceof Collection<?> list) {
            return copy instanceof Collection<?> other && sameInOrder(list, other);
        }
        if (original instanceof Object[] array) {
            return sameInOrder(Arrays.asList(array), Arrays.asList((Object[]) copy));
        }
        if (original instanceof Optional<?> optional) {
            return same(optional.orElse(null), ((Optional<?>) copy).orElse(null));
        }
        List<Field> fields = type.isArray() || original instanceof Enum<?>
                ? null
                : compared.get(type).orElse(null);
        if (fields == null) {
            // Some of the JDK's values, such as an AtomicLong, have no equals. A Date prints no milliseconds.
            return Objects.deepEquals(original, copy)
                    || ((original instanceof Number || original instanceof CharSequence)
                            && original.toString().equals(copy.toString()));
        }
        if (isJsonTree(type)) {
            // A tree is its JSON, whichever classes hold its numbers.
            return original.toString().equals(copy.toString());
        }
        // A constant, such as a Kotlin object, is compared by identity.
        return (fields.isEmpty() && KotlinDetector.isKotlinType(type))
                ? original.equals(copy)
                : sameFields(fields, original, copy);
    }

    private boolean sameFields(List<Field> fields, Object original, Object copy) {
        for (Field field : fields) {
            if (!same(ReflectionUtils.getField(field, original), ReflectionUtils.getField(field, copy))) {
                differingField = differingField == null ? field : differingField;
                return false;
            }
        }
        return true;
    }

    private static boolean isContainer(Class<?> type) {
        return Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type);
    }

    private static boolean isInterchangeable(Class<?> container) {
        return Stream.of("java.", "kotlin.", "org.hibernate.", "org.springframework.util.", "com.google.common.")
                .anyMatch(container.getName()::startsWith);
    }

    private boolean sameInOrder(Collection<?> originals, Collection<?> copies) {
        Iterator<?> each = copies.iterator();
        return originals.size() == copies.size()
                && originals.stream().allMatch(original -> same(original, each.next()));
    }

    private boolean sameInAnyOrder(Collection<?> originals, Collection<?> copies) {
        Map<Object, Object> byValue = new HashMap<>();
        copies.forEach(copy -> byValue.put(copy, copy));
        return originals.size() == copies.size()
                && originals.stream()
                        .allMatch(original -> byValue.containsKey(original)
                                ? same(original, byValue.get(original))
                                : copies.stream().anyMatch(copy -> same(original, copy)));
    }

    private static boolean isIgnored(Class<?> type, Field field) {
        JsonIgnoreProperties listed = AnnotationUtils.findAnnotation(type, JsonIgnoreProperties.class);
        String name = field.getName();
        String capital = StringUtils.capitalize(name);
        Stream<AnnotatedElement> getters = Stream.of(name, "get" + capital, "is" + capital)
                .flatMap(getter -> Stream.ofNullable(ReflectionUtils.findMethod(type, getter)));
        return (listed != null && List.of(listed.value()).contains(name))
                || Stream.concat(Stream.of(field), getters).anyMatch(member -> {
                    JsonProperty property = member.getAnnotation(JsonProperty.class);
                    return member.isAnnotationPresent(JsonIgnore.class)
                            || member.isAnnotationPresent(JsonBackReference.class)
                            || (property != null && property.access() == JsonProperty.Access.WRITE_ONLY);
                });
    }
}

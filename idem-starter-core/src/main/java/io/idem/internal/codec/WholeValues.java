package io.idem.internal.codec;

import java.io.IOException;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Finds out whether JSON that a person has written is a whole value of a type. */
record WholeValues(JsonCodec json) {

    /** Says what is wrong in a sentence, or returns null. */
    @Nullable
    String objectionTo(byte[] text, Type type) {
        Object given;
        try {
            given = json.decodePlain(text);
        } catch (IOException | RuntimeException e) {
            return "The result is not JSON. A text needs its quotes, as in \"ch_1\".";
        }
        if (type == void.class || type == Void.class) {
            return given == null ? null : "Nothing is returned here, so leave the result out.";
        }
        if (saysNothing(given, type)) {
            return "The result is empty. " + expectation(type);
        }
        Object whole;
        try {
            // What the codec has filled in shows when the value is written out again.
            whole = json.decodePlain(json.encodeAllFields(Objects.requireNonNull(json.decode(text, type))));
        } catch (IOException | RuntimeException e) {
            return "The result has an unknown field, or a value of the wrong kind. " + expectation(type);
        }
        List<String> missing = new ArrayList<>();
        collectMissing("", given, whole, missing);
        return missing.isEmpty()
                ? null
                : "The result lacks an exact value for " + String.join(", ", missing) + ". " + expectation(type);
    }

    /** An empty map is a whole value, and an empty object of any other type is not. */
    private static boolean saysNothing(@Nullable Object given, Type type) {
        return given == null
                || (given instanceof Map<?, ?> members
                        && !Map.class.isAssignableFrom(
                                ResolvableType.forType(type).toClass())
                        && members.values().stream().allMatch(Objects::isNull));
    }

    /** The codec would read 12.50 as 12 cents, and an empty text as zero. */
    private static boolean isReadAsAnother(@Nullable Object given, @Nullable Object whole) {
        if (given == null || !(whole instanceof Number)) {
            return given == null && whole != null;
        }
        try {
            return new BigDecimal(given.toString()).compareTo(new BigDecimal(whole.toString())) != 0;
        } catch (NumberFormatException noNumber) {
            return true;
        }
    }

    private static void collectMissing(
            String path, @Nullable Object given, @Nullable Object whole, List<String> missing) {
        if (isReadAsAnother(given, whole)) {
            missing.add(path.isEmpty() ? "itself" : path);
        } else if (given instanceof Map<?, ?> members && whole instanceof Map<?, ?> fields) {
            fields.forEach((name, value) -> {
                String inner = path.isEmpty() ? String.valueOf(name) : path + "." + name;
                if (members.containsKey(name)) {
                    collectMissing(inner, members.get(name), value, missing);
                } else {
                    missing.add(inner);
                }
            });
        } else if (given instanceof List<?> items
                && whole instanceof List<?> elements
                && items.size() == elements.size()) {
            for (int i = 0; i < items.size(); i++) {
                collectMissing(path + "[" + i + "]", items.get(i), elements.get(i), missing);
            }
        }
    }

    private static String expectation(Type type) {
        return type == Object.class ? "" : "It must be the JSON of " + Shapes.describe(type) + ".";
    }
}

package io.idem.internal.operator;

import io.idem.internal.codec.StoredValues;
import io.idem.internal.codec.TypeTexts;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.rules.History;
import io.idem.spi.Bytes;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * Checks the result that an operator settles a call or a step with. A codec fills a missing field with null or zero, so a
 * retry would otherwise book a payment that has no id.
 *
 * @param loader the application's, which has the classes of the steps' results
 */
public record ResultCheck(
        Calls calls,
        ResultTypes operations,
        StoredValues values,
        @Nullable ClassLoader loader) {

    /** Empty if the type is not known, as for a step that only release 0.2.0 has run. */
    public List<Type> typesOf(KnownCall call) {
        if (!call.isStep()) {
            return operations.of(call.label().operation());
        }
        return calls.callOf(call)
                .map(step -> typeOfStep(step.call().history(), step.name()))
                .orElseGet(() -> call.history().resultTypes().keySet().stream()
                        .flatMap(name -> typeOfStep(call.history(), name).stream())
                        .toList());
    }

    public List<Type> typeOfStep(History ofCall, String step) {
        return Stream.ofNullable(ofCall.resultTypes().get(step))
                .flatMap(text -> Stream.ofNullable(TypeTexts.resolve(text, loader)))
                .toList();
    }

    /** Throws an {@link IllegalArgumentException} that says what is wrong with the result. */
    Bytes encode(KnownCall call, @Nullable Object result) {
        Bytes encoded = values.encode(call.label().operation(), result, null);
        Assert.isTrue(encoded != null, "The result cannot be serialized, or is past idem.max-result-size.");
        if (result == null) {
            return encoded;
        }
        List<Type> types = typesOf(call);
        if (types.stream().anyMatch(type -> isMadeAs(type, result))) {
            return encoded;
        }
        List<String> objections = new ArrayList<>();
        for (Type type : types.isEmpty() ? List.<Type>of(Object.class) : types) {
            String objection = values.objectionTo(encoded, type);
            if (objection == null) {
                return encoded;
            }
            objections.add(objection);
        }
        throw new IllegalArgumentException(objections.get(0));
    }

    /** The application's own code has made such a value, so the value has all its fields. */
    private static boolean isMadeAs(Type type, Object result) {
        return !(result instanceof StoredValues.Written)
                && type instanceof Class<?> plain
                && ClassUtils.isAssignableValue(plain, result);
    }
}

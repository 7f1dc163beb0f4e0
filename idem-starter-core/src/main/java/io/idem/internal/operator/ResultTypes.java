package io.idem.internal.operator;

import io.idem.spi.Label;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The types of the results of the operations that this node has. */
public final class ResultTypes {

    /** The lambda API could be given a new name for each call. */
    private static final int MAX_OPERATIONS = 10_000;

    private final Map<String, Set<Type>> byOperation = new ConcurrentHashMap<>();

    /** A record names its operation as {@link Label#readable} spells it, so that is the name under which the type is kept. */
    public void add(String name, Type type) {
        String operation = Label.readable(name);
        Set<Type> types = byOperation.get(operation);
        if (types == null && byOperation.size() < MAX_OPERATIONS) {
            types = byOperation.computeIfAbsent(operation, first -> ConcurrentHashMap.newKeySet());
        }
        if (types != null && !types.contains(type)) {
            types.add(type);
        }
    }

    /** Several methods may be one operation. The list is empty if this node has not met the operation. */
    List<Type> of(String operation) {
        return List.copyOf(byOperation.getOrDefault(operation, Set.of()));
    }
}
